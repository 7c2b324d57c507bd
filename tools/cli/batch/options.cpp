#include "options.hpp"

#include <set>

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

}  // namespace

std::string options_for_a_run(const ModelFlags& flags) {
    const bool has_queue = split(flags.options).contains("queue");
    return (has_queue ? "" : "queue=" + std::to_string(RunFlags::most_jobs) + ';') + flags.joined();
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
