// The engine's entry point: one handler for each message.
#include <map>
#include <mutex>

#include "base/immortal.hpp"
#include "base/json.hpp"
#include "execute/host_link.hpp"
#include "image/image.hpp"
#include "image/service.hpp"
#include "learn/learn.hpp"
#include "load/description.hpp"
#include "os/process.hpp"
#include "serve/served_model.hpp"

namespace sconce {
namespace {

using message::Nothing;

class ModelTable {
public:
    void add(std::uint64_t id, std::shared_ptr<ServedModel> model) {
        const std::lock_guard lock(mutex_);
        // Exit handlers run newest first, and this one must come before the destructors of whatever statics the
        // model's operators have just made. The first few models make them all.
        constexpr std::uint64_t models_that_make_statics = 32;
        if (added_++ < models_that_make_statics) os::at_exit([] { immortal<ModelTable>().halt(); });
        by_id_.emplace(id, std::move(model));
    }

    std::shared_ptr<ServedModel> find(std::uint64_t id, bool remove = false) {
        const std::lock_guard lock(mutex_);
        const auto entry = by_id_.find(id);
        if (entry == by_id_.end()) fail(SCONCE_ERROR_CANCELLED, "the model was released");
        return remove ? std::move(by_id_.extract(entry).mapped()) : entry->second;
    }

private:
    /// A network that is still running when its library's statics go would crash the exiting host.
    void halt() {
        const std::lock_guard lock(mutex_);
        static const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
        for (const auto& entry : by_id_) entry.second->halt(deadline);
    }

    std::mutex mutex_;
    std::map<std::uint64_t, std::shared_ptr<ServedModel>> by_id_;
    std::uint64_t added_ = 0;
};

struct EngineHandler {
    static std::string handle(const message::About& asked) {
        using Json = nlohmann::ordered_json;
        const CudaSupport& cuda = cuda_support();
        Json gpus = Json::array();
        for (const Gpu& gpu : cuda.gpus) {
            gpus.push_back({{"name", gpu.name}, {"capability", gpu.capability}, {"memory", gpu.memory}});
        }
        Json about{{"libtorch", nullptr},
                   {"opencv", opencv_version()},
                   {"cuda", cuda.built ? Json(cuda.runtime) : Json()},
                   {"architectures", cuda.built ? Json(SCONCE_ARCHITECTURES) : Json()},
                   {"cards", gpus},
                   {"cards_problem", cuda.gpus.empty() ? Json(cuda.problem) : Json()}};
        for (const auto& [key, text] : about_backends()) about[key] = text.empty() ? Json() : Json(text);
        if (asked.tries_nvrtc && cuda.built) about["nvrtc_problem"] = try_nvrtc();
        return about.dump();
    }

    static Nothing handle(const message::Attach& attach) {
        front::attach(attach);
        return {};
    }

    static Nothing handle(const message::Pin& pin) {
        front::bytes_of(pin.span, &immortal<ModelTable>().find(pin.model)->pipeline().device());
        return {};
    }

    static Nothing handle(const message::Detach& detach) {
        front::detach(detach.buffer);
        return {};
    }

    static message::Opened handle(const message::Open& open) {
        const auto model = std::make_shared<ServedModel>(open);
        message::Opened opened = model->pipeline().opened();
        opened.description = describe(model->pipeline());
        immortal<ModelTable>().add(open.model, model);
        return opened;
    }

    static std::string handle(const message::Inspect& inspect) { return ServedModel::inspect(inspect.open); }

    static message::Learned handle(const message::Learn& learn) { return learn_model(learn); }

    static Nothing handle(const message::Close& close) {
        immortal<ModelTable>().find(close.model, true)->stop();
        return {};
    }

    static Nothing handle(message::Run run) {
        const auto model = immortal<ModelTable>().find(run.model);
        model->submit(std::move(run));
        return {};
    }

    static bool handle(const message::Withdraw& withdraw) {
        return immortal<ModelTable>().find(withdraw.model)->withdraw(withdraw);
    }

    static EngineUsage handle(const message::Usage& usage) {
        return {immortal<ModelTable>().find(usage.model)->usage(), os::process_usage()};
    }

    static Nothing handle(const message::Trim& trim) {
        immortal<ModelTable>().find(trim.model)->trim();
        return {};
    }
};

std::string serve(std::string_view bytes) {
    if (is_for_images(kind_of(bytes))) return serve_images(bytes);
    using namespace message;
    EngineHandler handler;
    return dispatch<About, Attach, Pin, Detach, Open, Inspect, Learn, Close, Run, Withdraw, Usage, Trim>(handler,
                                                                                                         bytes);
}

}  // namespace
}  // namespace sconce

extern "C" SCONCE_API SconcePort SCONCE_CALL sconce_engine_connect(std::uint32_t version, SconcePort front_port) {
    if (version != sconce::link_version) return nullptr;
    static std::once_flag installed;
    std::call_once(installed, [] { sconce::install_backends(sconce::backend_table()); });
    sconce::front::connect(front_port);
    return sconce::port<sconce::serve>;
}
