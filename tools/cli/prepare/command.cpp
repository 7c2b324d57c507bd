#include <chrono>
#include <sconce/sconce.hpp>

#include "console/console.hpp"

#include "console/wording.hpp"
#include "flags/command.hpp"

namespace sconce::cli {
namespace {

struct PrepareFlags {
    ModelFlags model;
    bool json = false;
};

/// Opening builds whatever is not in the cache, and logs how far it is.
Exit prepare(const PrepareFlags& flags) {
    const auto start = std::chrono::steady_clock::now();
    const Json model = Json::parse(Model(flags.model.path, flags.model.joined()).describe());
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    const auto text = [&](const char* key) { return printable(model[key]); };
    const auto is_timed = [](const Json& one) { return !one["forms"].empty(); };
    const bool is_cached = text("engine").find("tensorrt") != std::string::npos || is_timed(model) ||
                           (model.contains("stages") && std::ranges::any_of(model["stages"], is_timed));
    const Json report{{"model", model["name"]},          {"device", model["device"]}, {"engine", model["engine"]},
                      {"precision", model["precision"]}, {"cached", is_cached},       {"seconds", time.count()}};
    if (flags.json) {
        print(to_text(report, 2) + '\n');
        return all_ran;
    }
    print(text("name") + " is ready for " + text("engine") + " on " + text("device") + " in " + text("precision") +
          ", after " + duration_text(time.count()) + ".\n" +
          (is_cached
               ? "It is cached. Open it with the same options, as the same user or with the same engine_cache.\n"
               : "Only TorchScript on a GPU and engine=tensorrt have anything to prepare, so nothing was cached.\n"));
    return all_ran;
}

}  // namespace

Action declare_prepare(CLI::App& command) {
    command.description("Time a model's faster forms or build its TensorRT engine, so that opening it is quick");
    const auto flags = std::make_shared<PrepareFlags>();
    add_model_flags(command, flags->model);
    command.add_flag("--json", flags->json, "Print JSON");
    return [flags] { return prepare(*flags); };
}

}  // namespace sconce::cli
