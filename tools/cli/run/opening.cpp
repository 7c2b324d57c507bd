#include "run/opening.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/text.hpp"
#include "console/json.hpp"
#include "files/file_version.hpp"
#include "files/paths.hpp"
#include "run/cores.hpp"
#include "run/run.hpp"

namespace sconce::cli {
namespace {

/// One lane on all the cores gives one frame soonest, but its threads wait for each other at every operator, and for
/// the one that a decoder has pushed aside. Lanes do not wait, though each takes memory and a warm-up.
std::string lanes_for_the_cpu(std::size_t images) {
    const std::size_t cores = std::min<std::size_t>(usable_cores(), 512);
    const std::size_t threads = (cores + 7) / 8;
    const std::size_t lanes = cores / threads;
    if (lanes == 1 || images < 8 * lanes) return "";
    return "lanes=" + std::to_string(lanes) + ";threads=" + std::to_string(threads) + ';';
}

}  // namespace

Model open_for_a_run(const ModelFlags& flags, std::size_t images) {
    keep_idle_threads_from_spinning();
    const std::map<std::string, std::string> given = flags.other_options();
    const auto is_given = [&](const char* key) { return given.contains(key); };
    const std::string options =
        (is_given("queue") ? "" : "queue=" + std::to_string(RunFlags::most_jobs) + ';') + flags.joined();

    const std::string device = lower_case(is_given("device") ? given.at("device") : flags.device);
    const bool on_the_cpu = device == "cpu" || ((device.empty() || device == "auto") && !may_have_a_gpu());
    const bool in_a_worker =
        is_given("isolate") ? lower_case(given.at("isolate")) == "on" : flags.isolate || !is_isolation_off();
    constexpr std::array tuning{"lanes", "threads", "batch", "deterministic", "memory_limit", "worker"};
    const bool may_tune = on_the_cpu && in_a_worker && std::ranges::none_of(tuning, is_given);
    const std::string lanes = may_tune ? lanes_for_the_cpu(images) : "";
    if (Model model(flags.path, lanes + options); lanes.empty() || Json::parse(model.describe()).at("lanes") > 1)
        return model;
    // A network that keeps state has one lane, and so needs all the threads. Only a new process can have another
    // number.
    return Model(flags.path, "worker=wide;" + options);
}

std::map<std::string, std::string> options_that_change_rows(const ModelFlags& flags) {
    static const std::set<std::string> described{"device", "precision", "recipe", "rules"};
    static const std::set<std::string> harmless{"autotune",    "backlog",      "engine_cache", "batch",
                                                "batch_delay", "graphs",       "isolate",      "keep_warm",
                                                "lanes",       "memory_limit", "open_timeout", "pinned_limit",
                                                "priority",    "queue",        "save_failed",  "save_failed_limit",
                                                "self_check",  "threads",      "watchdog",     "worker",
                                                "when_full"};
    std::map<std::string, std::string> options = flags.other_options();
    std::erase_if(options,
                  [](const auto& entry) { return described.contains(entry.first) || harmless.contains(entry.first); });
    if (!flags.engine.empty()) options["engine"] = flags.engine;
    if (!flags.pixel_size.empty()) options["pixel_size"] = flags.pixel_size;
    if (flags.probabilities) options["probabilities"] = "on";
    if (const auto reference = options.find("reference"); reference != options.end()) {
        std::erase(reference->second, '"');
        reference->second = hexadecimal(digest_of_file(to_path(reference->second)));
    }
    return options;
}

}  // namespace sconce::cli
