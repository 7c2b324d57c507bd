#include "doctor/model_checks.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <random>
#include <sconce/sconce.hpp>
#include "base/json.hpp"

#include "base/text.hpp"

namespace sconce::doctor {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Json = nlohmann::json;

constexpr std::size_t callers = 10;

// models/probe.pt and probe.onnx: three convolutions, with PyTorch's answer for one image.
constexpr unsigned char torchscript_probe[] = {
#include "probe.pt.inc"
};
constexpr unsigned char onnx_probe[] = {
#include "probe.onnx.inc"
};

Model open_bytes(std::span<const unsigned char> file, const std::string& options) {
    return Model::from_memory(file.data(), file.size(), nullptr, options);
}

/// The other options belong to the user's model alone.
std::string place_in(const Options& options) {
    const std::int32_t device = options.engine.device;
    std::string text = cat(
        "device=", device == Settings::any_device ? "auto" : (device == Settings::cpu ? "cpu" : cat("cuda:", device)));
    if (options.engine.threads != 0) text += cat(";threads=", options.engine.threads);
    if (options.isolate == Isolate::off) return text + ";isolate=off";
    text += ";worker=\"";
    for (const char letter : options.worker) text.append(letter == '"' ? 2 : 1, letter);
    return text + '"';
}

std::string how_it_agrees(const Json& description) {
    return cat("on ", description.at("device").get<std::string>(), " in ",
               description.at("precision").get<std::string>(), ", ",
               rounded(description.at("self_check").value("network_difference", 0.0)), " from Python's output");
}

std::uint64_t pool_in_use(const Model& model) {
    model.trim();
    return model.statistics().pool_in_use;
}

/// A slow model gets fewer rounds, so that the doctor stays quick.
template <class Round>
std::size_t repeat(std::size_t least, std::size_t most, Clock::duration time, const Round& round) {
    const Clock::time_point end = Clock::now() + time;
    std::size_t done = 0;
    while (done < least || (done < most && Clock::now() < end)) round(done++);
    return done;
}

}  // namespace

/// A model, with frames that it takes.
class ModelChecks::TestedModel {
public:
    TestedModel(Model opened, std::string called) : model(std::move(opened)), name(std::move(called)) {
        const Json recipe = Json::parse(model.describe()).at("recipe");
        const Json input = recipe.is_object() ? recipe.value("input", Json::object()) : Json::object();
        width_ = input.value("width", width_);
        height_ = input.value("height", height_);
        noise_.resize(std::size_t{width_} * height_ * 2 + callers);
        std::generate(noise_.begin(), noise_.end(),
                      [random = std::minstd_rand()]() mutable { return static_cast<std::uint8_t>(random() >> 8); });
        try {
            answer(0);
        } catch (const Exception& error) {
            // A recipe for deep pixels may refuse bytes.
            if (error.status() != SCONCE_ERROR_FRAME) throw;
            deep_ = true;
            answer(0);
        }
    }

    /// Each caller's differs.
    sconce_frame frame_for(std::size_t caller) const {
        sconce_frame made = frame(&noise_[caller % callers], noise_.size() - callers, width_, height_,
                                  deep_ ? SCONCE_PIXEL_MONO16 : SCONCE_PIXEL_MONO8);
        made.significant_bits = deep_ ? 16 : 0;
        return made;
    }

    std::string answer(std::size_t caller) const { return model.run(frame_for(caller)).findings(); }

    const Model model;
    const std::string name;

private:
    std::uint32_t width_ = 256, height_ = 256;
    bool deep_ = false;
    std::vector<std::uint8_t> noise_;
};

ModelChecks::ModelChecks(const Machine& machine, const Options& parsed, std::string model, std::string options)
    : machine_(machine),
      settings_(parsed.engine),
      place_(machine.engine.is_null() ? "" : place_in(parsed)),
      probe_(onnx_probe),
      probe_options_(place_),
      model_(std::move(model)),
      options_(std::move(options)) {
    if (machine.fact("libtorch").empty()) return;
    probe_ = torchscript_probe;
    if (settings_.half) probe_options_ += ";precision=fp16";
}

ModelChecks::~ModelChecks() = default;

Finding ModelChecks::cannot_run() const {
    return skipped(place_.empty() ? "the engine does not load" : "not even the built-in model runs");
}

std::string ModelChecks::pinned_hash(const std::string& file_hash) const try {
    if (place_.empty() || model_.empty()) return "";
    const Json description = Json::parse(inspect(model_, options_));
    const Json& recipe = description.at("recipe");
    const std::string pinned = recipe.is_object() ? lower_case(recipe.value("sha256", "")) : "";
    return !pinned.empty() && description.at("sha256") == pinned ? file_hash : pinned;
} catch (const Exception&) {
    return "";  // the self-check reports it
}

Finding ModelChecks::convolution() {
    if (place_.empty()) return cannot_run();
    try {
        Model probe = open_bytes(probe_, probe_options_);
        const Json description = Json::parse(probe.describe());
        pool_at_first_ = pool_in_use(probe);
        tested_ = std::make_unique<TestedModel>(std::move(probe), "the built-in model");
        return passed("the built-in model runs " + how_it_agrees(description));
    } catch (const Exception& error) {
        return {Grade::fail, error.what(),
                "Mend the checks above that fail. With device=cpu, see whether the GPU is the cause"};
    }
}

Finding ModelChecks::onnx_runtime() const {
    if (place_.empty()) return cannot_run();
    constexpr const char* install =
        "Install Sconce again with ONNX Runtime. For a GPU that is its CUDA build, with TensorRT beside it for "
        "engine=tensorrt";
    const std::string version = machine_.fact("onnxruntime");
    const bool wants_tensorrt = settings_.engine == EngineKind::tensorrt;
    try {
        const Json description =
            Json::parse(open_bytes(onnx_probe, place_ + (wants_tensorrt ? ";engine=tensorrt" : "")).describe());
        const std::string found =
            cat("version ", version, " (", machine_.fact("onnxruntime_providers"), ") runs the built-in model with ",
                description.at("engine").get<std::string>(), ' ', how_it_agrees(description));
        const Json& warnings = description.at("warnings");
        return warnings.empty() ? passed(found)
                                : Finding{Grade::warn, cat(found, ", but ", warnings[0].get<std::string>()), install};
    } catch (const Exception& error) {
        const std::string_view text = error.what();
        const bool is_absent = text.find("is not installed") != text.npos || text.find("built without") != text.npos;
        const bool is_needed =
            machine_.fact("libtorch").empty() || wants_tensorrt || settings_.engine == EngineKind::onnxruntime;
        if (is_absent && !is_needed) return skipped("it is not installed, so ONNX models do not open", install);
        return {Grade::fail, error.what(), install};
    }
}

Finding ModelChecks::self_check() {
    if (!tested_) return cannot_run();
    if (model_.empty()) return skipped("there is no model to check");
    try {
        Model model(model_, options_);
        const Json description = Json::parse(model.describe());
        const std::string status = description.at("self_check").at("status");
        if (description.at("recipe").is_null())
            return {Grade::warn, "it opens, but has no recipe, so it takes no frames",
                    "sconce inspect prints one to start from"};
        tested_ = std::make_unique<TestedModel>(std::move(model), description.at("name"));
        if (status == "network only") {
            return {Grade::warn, "its network gives Python's answer, but nothing checks its preprocessing",
                    "Export it again with your validation transform: export(..., transform=...)"};
        }
        if (status == "passed") return passed("its golden sample passes " + how_it_agrees(description));
        if (status == "off") return skipped("it runs, and the options turn its self-check off");
        return skipped("it runs, but has no golden sample", "Export it with sconce-export, which adds Python's answer");
    } catch (const Exception& error) {
        return {Grade::fail, error.what(),
                "sconce inspect shows more of the model. The checks below use the built-in one"};
    }
}

Finding ModelChecks::memory_flat() {
    if (!tested_) return cannot_run();
    const auto run_one = [&](std::size_t round) { tested_->answer(round); };
    repeat(2, 50, 1s, run_one);
    const sconce_statistics before = tested_->model.statistics();
    const std::size_t frames = repeat(5, 500, 4s, run_one);
    const sconce_statistics after = tested_->model.statistics();

    const auto pooled = [](const sconce_statistics& at) { return at.pool_in_use + at.pinned_bytes; };
    // A host's own memory moves with whatever else it does.
    const auto resident = [](const sconce_statistics& at) {
        return at.worker_bytes != 0 ? at.worker_bytes : at.process_bytes;
    };
    const std::string found =
        cat("over ", frames, " frames of ", tested_->name, ", the pools went from ", size_text(pooled(before)), " to ",
            size_text(pooled(after)), ", and the process from ", size_text(resident(before)), " to ",
            size_text(resident(after)));
    if (pooled(after) > pooled(before))
        return {Grade::fail, found,
                "See whether the model keeps something of each frame, as in a list that it adds to"};
    if (resident(after) > resident(before) + resident(before) / 100)
        return {Grade::warn, found, "sconce soak shows whether it goes on growing"};
    return passed(found);
}

Finding ModelChecks::threads_agree() {
    if (!tested_) return cannot_run();
    std::array<std::string, callers> alone;
    for (std::size_t caller = 0; caller < callers; ++caller) alone[caller] = tested_->answer(caller);
    std::array<std::future<std::size_t>, callers> threads;
    std::atomic<std::size_t> wrong{0};
    for (std::size_t caller = 0; caller < callers; ++caller) {
        threads[caller] = std::async(std::launch::async, [&, caller] {
            return repeat(1, 20, 2s,
                          [&](std::size_t /*round*/) { wrong += tested_->answer(caller) != alone[caller] ? 1 : 0; });
        });
    }
    std::size_t frames = 0;
    for (std::future<std::size_t>& thread : threads) frames += thread.get();
    const std::string found = cat(frames - wrong, " of ", frames, " frames from ten threads gave the bits that ",
                                  tested_->name, " gives them alone");
    if (wrong == 0) return passed(found);
    return {Grade::fail, found,
            "See whether the model keeps state or draws random numbers. If not, test the PC's memory"};
}

Finding ModelChecks::bad_input() {
    if (!tested_) return cannot_run();
    const std::string before = tested_->answer(0);
    const auto run_with = [&](const auto& spoil) {
        return [&, spoil] {
            sconce_frame spoilt = tested_->frame_for(0);
            spoil(spoilt);
            tested_->model.run(spoilt);
        };
    };
    struct Wrong {
        const char* what;
        sconce_status status;
        std::function<void()> attempt;
    };
    const std::array<Wrong, 7> all{{
        {"a frame without pixels", SCONCE_ERROR_FRAME, run_with([](sconce_frame& it) { it.planes[0].data = nullptr; })},
        {"a short buffer", SCONCE_ERROR_FRAME, run_with([](sconce_frame& it) { it.planes[0].size = 0; })},
        {"an unknown pixel format", SCONCE_ERROR_FRAME, run_with([](sconce_frame& it) { it.pixel_format = 1; })},
        {"a region outside the frame", SCONCE_ERROR_FRAME, run_with([](sconce_frame& it) {
             it.roi = {it.width, 0, 1, 1};
         })},
        {"bytes that are no image", SCONCE_ERROR_IMAGE,
         [&] { tested_->model.run_encoded(probe_.data(), probe_.size()); }},
        {"half a model", SCONCE_ERROR_MODEL, [&] { open_bytes(probe_.first(probe_.size() / 2), probe_options_); }},
        {"a false handle", SCONCE_ERROR_HANDLE, [&] { check(sconce_release(this)); }},
    }};
    for (const Wrong& wrong : all) {
        sconce_status status = SCONCE_OK;
        try {
            wrong.attempt();
        } catch (const Exception& error) {
            status = error.status();
        }
        if (status != wrong.status)
            return {Grade::fail, cat(wrong.what, " gave the status ", sconce_status_name(status)), report_it};
    }
    if (tested_->answer(0) != before)
        return {Grade::fail, tested_->name + " answers differently after bad input", "See threads_agree first"};
    return passed(cat(all.size(), " kinds of bad input were refused, and the next frame was right"));
}

Finding ModelChecks::memory_returned() {
    if (!tested_) return cannot_run();
    const std::string name = tested_->name;
    tested_.reset();
    const std::uint64_t now = pool_in_use(open_bytes(probe_, probe_options_));
    if (now <= pool_at_first_) return passed("closing " + name + " gave back all that it held of the pool");
    return {Grade::fail, cat("closing ", name, " left ", size_text(now - pool_at_first_), " of the pool in use"),
            report_it};
}

}  // namespace sconce::doctor
