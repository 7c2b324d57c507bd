#include "options.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "cores.hpp"
#include "letters.hpp"

namespace sconce::cli {
namespace {

std::map<std::string, std::string> split(std::string_view text) {
    std::map<std::string, std::string> options;
    for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
        bool quoted = false;
        for (end = start; end < text.size() && (quoted || text[end] != ';'); ++end) quoted ^= text[end] == '"';
        const std::string_view entry = text.substr(start, end - start);
        const std::size_t equals = entry.find('=');
        if (equals == std::string_view::npos) continue;
        std::string& value = options[lower_case(trimmed(entry.substr(0, equals)))];
        value.append(value.empty() ? "" : ",").append(trimmed(entry.substr(equals + 1)));
    }
    return options;
}

/// One lane on all the cores gives one frame soonest, but its threads wait for each other at every operator, and for
/// the one that a decoder has pushed aside. Lanes do not wait, though each takes memory and a warm-up.
std::string lanes_for_the_cpu(std::size_t images) {
    const std::size_t cores = std::min<std::size_t>(usable_cores(), 512);
    const std::size_t threads = (cores + 7) / 8;
    const std::size_t lanes = cores / threads;
    if (images < 8 * lanes) return "";
    return "lanes=" + std::to_string(lanes) + ";threads=" + std::to_string(threads) + ';';
}

}  // namespace

std::string options_for_a_run(const ModelFlags& flags, std::size_t images) {
    std::map<std::string, std::string> given = split(flags.options);
    std::string added = given.contains("queue") ? "" : "queue=" + std::to_string(RunFlags::most_jobs) + ';';
    const auto is_given = [&](const char* key) { return given.contains(key); };
    const bool is_tuned =
        std::ranges::any_of(std::array{"lanes", "threads", "batch", "deterministic", "memory_limit"}, is_given);
    const std::string device = lower_case(flags.device + given["device"]);
    const bool on_the_cpu = device == "cpu" || ((device.empty() || device == "auto") && !may_have_a_card());
    if (on_the_cpu && !is_tuned) added += lanes_for_the_cpu(images);
    return added + flags.joined();
}

std::map<std::string, std::string> options_that_change_rows(const ModelFlags& flags) {
    static const std::set<std::string> described{"device", "precision", "recipe", "rules"};
    static const std::set<std::string> harmless{"batch",
                                                "batch_delay",
                                                "graphs",
                                                "isolate",
                                                "keep_warm",
                                                "lanes",
                                                "memory_limit",
                                                "open_timeout",
                                                "pinned_limit",
                                                "priority",
                                                "queue",
                                                "save_failed",
                                                "save_failed_limit",
                                                "self_check",
                                                "threads",
                                                "tuning_cache",
                                                "watchdog",
                                                "worker",
                                                "when_full"};
    std::map<std::string, std::string> options = split(flags.options);
    std::erase_if(options,
                  [](const auto& entry) { return described.contains(entry.first) || harmless.contains(entry.first); });
    return options;
}

}  // namespace sconce::cli
