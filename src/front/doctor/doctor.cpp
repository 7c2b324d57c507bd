#include "doctor/doctor.hpp"

#include <future>

#include "base/immortal.hpp"
#include "base/json.hpp"
#include "doctor/files.hpp"
#include "doctor/machine.hpp"
#include "doctor/model_checks.hpp"
#include "os/installation.hpp"
#include "os/path.hpp"
#include "protocol/engine_library.hpp"
#include "transport/transport.hpp"

namespace sconce::doctor {
namespace {

using Json = nlohmann::ordered_json;

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

const char* name_of(Grade grade) {
    return std::array{"not_applicable", "pass", "warn", "fail"}.at(static_cast<std::size_t>(grade));
}

class Checkup {
public:
    explicit Checkup(Arguments given) : given_(std::move(given)), options_(parse_options(given_.options)) {
        if (options_.isolate != Isolate::off && options_.worker.empty()) {
            options_.worker = doctors_worker;
            given_.options = cat("worker=", doctors_worker, ';', given_.options);
        }
        logs_ = given_.log_folder.empty() ? os::default_log_folder() : absolute(os::to_path(given_.log_folder));
        try {
            machine_.engine_folder = os::find_engine_folder();
            transport_ = choose_transport(options_).transport;
            machine_.engine = parse_engine_json(
                transport_->connection()->call(message::About{{}, options_.engine.device != Settings::cpu}));
        } catch (const Error& error) {
            machine_.engine_problem = error.what();
        }
    }

    Json run() {
        const Installation installation(machine_.engine_folder);
        check("cpp_runtime", [&] { return machine_.cpp_runtime(); });
        check("driver", [&] { return machine_.driver(options_.engine.device); });
        check("card", [&] { return machine_.gpu(options_.engine.device); });
        check("nvrtc", [&] { return machine_.nvrtc(); });
        check("file_access", [&] { return installation.access(); });
        check("installed_files", [&] { return installation.hashes(); });
        check("dependencies", [&] { return machine_.dependencies(); });
        check("conflicts", [&] { return machine_.conflicts(); });
        check("log_folder", [&] { return log_folder(logs_, !given_.log_folder.empty()); });

        const HashedModel model(given_.model);
        ModelChecks runs(machine_, options_, model.is_readable() ? given_.model : "", given_.options);
        check("model_access", [&] { return model.access(); });
        check("model_hash", [&] { return model.hash(installation, runs.pinned_hash(model.digits())); });
        check("convolution", [&] { return runs.convolution(); });
        check("onnx_runtime", [&] { return runs.onnx_runtime(); });
        check("self_check", [&] { return runs.self_check(); });
        check("memory_flat", [&] { return runs.memory_flat(); });
        check("threads_agree", [&] { return runs.threads_agree(); });
        check("bad_input", [&] { return runs.bad_input(); });
        check("memory_returned", [&] { return runs.memory_returned(); });
        return {{"verdict", name_of(worst_)},
                {"version", sconce_version()},
                {"system", os::system_name()},
                {"host_bits", 8 * sizeof(void*)},
                {"engine_folder", text_or_null(os::to_utf8(machine_.engine_folder))},
                {"engine", machine_.engine},
                {"model", text_or_null(given_.model)},
                {"log_folder", text_or_null(os::to_utf8(logs_))},
                {"checks", checks_}};
    }

private:
    void check(const char* name, const std::function<Finding()>& look) {
        Finding finding;
        try {
            finding = look();
        } catch (const std::exception& error) {
            finding = {Grade::fail, error.what(), report_it};
        }
        worst_ = std::max(worst_, finding.grade);
        checks_.push_back({{"name", name},
                           {"status", name_of(finding.grade)},
                           {"found", finding.found},
                           {"advice", text_or_null(finding.advice)}});
    }

    Arguments given_;
    Options options_;
    std::filesystem::path logs_;
    Machine machine_;
    std::shared_ptr<Transport> transport_;  ///< Held, so that one worker sees every model open and close.
    Json checks_ = Json::array();
    Grade worst_ = Grade::pass;
};

}  // namespace

std::string examine(const Arguments& given) {
    struct OneAtATime : std::mutex {};
    const std::lock_guard<std::mutex> lock(immortal<OneAtATime>());
    // The calls that are made to fail must not replace the caller's last error.
    const Json report = std::async(std::launch::async, [&] { return Checkup(given).run(); }).get();
    return report.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace sconce::doctor
