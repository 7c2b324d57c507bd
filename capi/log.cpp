#include "log.hpp"

#include <spdlog/sinks/rotating_file_sink.h>

#include <atomic>

#include "base/error.hpp"
#include "base/immortal.hpp"
#include "callback_thread.hpp"
#include "os/path.hpp"
#include "os/process.hpp"

namespace sconce::log {
namespace {

constexpr std::int32_t off = SCONCE_LOG_ERROR + 1;
constexpr std::size_t longest_backlog = 10000;

std::atomic<std::int32_t> lowest_level{os::has_debugger_output() ? SCONCE_LOG_WARNING : off};
std::atomic<std::uint64_t> dropped_lines{0};

/// Only its own thread touches the destinations.
struct Destinations {
    void deliver(std::int32_t level, const std::string& text, spdlog::log_clock::time_point when) const {
        if (level >= SCONCE_LOG_WARNING) os::write_to_debugger("Sconce: " + text);
        try {
            if (level >= file_level) {
                file->log({when, {}, "", static_cast<spdlog::level::level_enum>(spdlog::level::debug + level), text});
                file->flush();
            }
        } catch (const spdlog::spdlog_ex&) {
            // A full disk costs the file this line, and nothing else.
        }
        if (level >= callback_level) callback(user, level, text.c_str());
    }

    template <class Change>
    void change(const Change& apply) {
        thread.call([&] {
            apply();
            lowest_level = std::min({callback_level, file_level, os::has_debugger_output() ? SCONCE_LOG_WARNING : off});
        });
    }

    sconce_log_callback callback = nullptr;
    void* user = nullptr;
    std::int32_t callback_level = off, file_level = off;
    std::unique_ptr<spdlog::sinks::sink> file;
    CallbackThread thread{"sconce-log"};
};

void check_level(std::int32_t level) {
    if (level < SCONCE_LOG_DEBUG || level > SCONCE_LOG_ERROR)
        fail(SCONCE_ERROR_ARGUMENT, level, " is not a SCONCE_LOG_ level");
}

std::unique_ptr<spdlog::sinks::sink> open_file(const char* path, std::uint64_t max_bytes, std::uint32_t old_files) {
    if (max_bytes < 1000 || old_files > 1000) {
        fail(SCONCE_ERROR_ARGUMENT, "a log needs max_bytes of at least 1000 and at most 1000 old files, not ",
             max_bytes, " and ", old_files);
    }
    try {
        // Absolute, because rotation opens it again after the host may have changed folder.
        auto file = std::make_unique<spdlog::sinks::rotating_file_sink_st>(
            std::filesystem::absolute(os::to_path(path)).native(),
            static_cast<std::size_t>(std::min<std::uint64_t>(max_bytes, SIZE_MAX)), old_files);
        file->set_pattern("%Y-%m-%d %H:%M:%S.%e %z [%l] %v");
        return file;
    } catch (const std::exception& error) {
        fail(SCONCE_ERROR_FILE, "cannot write the log ", path, ": ", error.what());
    }
}

}  // namespace

bool wants(std::int32_t level) { return level >= lowest_level; }

void write(std::int32_t level, const std::string& text) noexcept try {
    if (!wants(level)) return;
    auto& to = immortal<Destinations>();
    if (to.thread.backlog() >= longest_backlog) {
        ++dropped_lines;
        return;
    }
    to.thread.post([&to, level, text, when = spdlog::log_clock::now()] {
        if (const std::uint64_t lost = dropped_lines.exchange(0)) {
            to.deliver(SCONCE_LOG_WARNING, cat(lost, " log lines were dropped, because the log fell behind"), when);
        }
        to.deliver(level, text, when);
    });
} catch (...) {
    ++dropped_lines;
}

void to_callback(sconce_log_callback callback, void* user, std::int32_t level) {
    if (callback != nullptr) check_level(level);
    auto& to = immortal<Destinations>();
    to.change([&] {
        to.callback = callback;
        to.user = user;
        to.callback_level = callback != nullptr ? level : off;
    });
}

void to_file(const char* path, std::int32_t level, std::uint64_t max_bytes, std::uint32_t old_files) {
    if (path != nullptr) check_level(level);
    auto file = path != nullptr ? open_file(path, max_bytes, old_files) : nullptr;
    auto& to = immortal<Destinations>();
    to.change([&] {
        to.file.swap(file);
        to.file_level = path != nullptr ? level : off;
    });
}

}  // namespace sconce::log
