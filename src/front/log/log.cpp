#include "log/log.hpp"

#include <spdlog/sinks/rotating_file_sink.h>

#include <atomic>

#include "base/error.hpp"
#include "base/immortal.hpp"
#include "log/callback_thread.hpp"
#include "os/path.hpp"
#include "os/process.hpp"

namespace sconce::log {
namespace {

constexpr std::int32_t off = SCONCE_LOG_ERROR + 1;
constexpr std::uint64_t most_lines = 10000, most_bytes = 32'000'000;

std::atomic<std::int32_t> lowest_level{os::has_debugger_output() ? SCONCE_LOG_WARNING : off};
std::atomic<std::uint64_t> dropped_lines{0}, waiting_lines{0}, waiting_bytes{0};

class LogFile {
public:
    LogFile(const char* path, std::uint64_t max_bytes, std::uint32_t old_files)
        // Absolute, because rotation opens it again after the host may have changed folder.
        : path_(std::filesystem::absolute(os::to_path(path))),
          max_bytes_(static_cast<std::size_t>(std::min<std::uint64_t>(max_bytes, SIZE_MAX))),
          old_files_(old_files) {
        open();
    }

    void write(std::int32_t level, const std::string& text, spdlog::log_clock::time_point when) noexcept try {
        if (!sink_) open();
        sink_->log({when, {}, "", static_cast<spdlog::level::level_enum>(spdlog::level::debug + level), text});
        sink_->flush();
    } catch (...) {
        // That costs the file this line. A sink whose rotation failed has no file, and would crash on the next one.
        sink_.reset();
    }

private:
    void open() {
        sink_ = std::make_unique<spdlog::sinks::rotating_file_sink_st>(path_.native(), max_bytes_, old_files_);
        sink_->set_pattern("%Y-%m-%d %H:%M:%S.%e %z [%l] %v");
    }

    std::filesystem::path path_;
    std::size_t max_bytes_;
    std::uint32_t old_files_;
    std::unique_ptr<spdlog::sinks::sink> sink_;
};

/// Only its own thread touches the destinations.
struct Destinations {
    void deliver(std::int32_t level, const std::string& text, spdlog::log_clock::time_point when) const {
        if (CallbackThread::process_is_exiting()) return;
        if (level >= SCONCE_LOG_WARNING && os::has_debugger_output()) os::write_to_debugger("Sconce: " + text);
        if (level >= file_level) file->write(level, text, when);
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
    std::unique_ptr<LogFile> file;
    CallbackThread thread{"sconce-log"};
};

void check_level(std::int32_t level) {
    if (level < SCONCE_LOG_DEBUG || level > SCONCE_LOG_ERROR)
        fail(SCONCE_ERROR_ARGUMENT, level, " is not a SCONCE_LOG_ level");
}

std::unique_ptr<LogFile> open_file(const char* path, std::uint64_t max_bytes, std::uint32_t old_files) {
    if (max_bytes < 1000 || old_files > 1000) {
        fail(SCONCE_ERROR_ARGUMENT, "a log needs max_bytes of at least 1000 and at most 1000 old files, not ",
             max_bytes, " and ", old_files);
    }
    try {
        return std::make_unique<LogFile>(path, max_bytes, old_files);
    } catch (const std::bad_alloc&) {
        throw;
    } catch (const std::exception& error) {
        fail(SCONCE_ERROR_FILE, "cannot write the log ", path, ": ", error.what());
    }
}

}  // namespace

bool wants(std::int32_t level) { return level >= lowest_level; }

void count_dropped_line() noexcept { ++dropped_lines; }

void write_line(std::int32_t level, const std::string& text) {
    if (waiting_lines >= most_lines || waiting_bytes >= most_bytes) return count_dropped_line();
    auto& to = immortal<Destinations>();
    CallbackThread::Tasks one;
    one.emplace_back([&to, level, line = escape_controls(text), size = text.size(), when = spdlog::log_clock::now()] {
        --waiting_lines;
        waiting_bytes -= size;
        if (const std::uint64_t lost = dropped_lines.exchange(0)) {
            to.deliver(SCONCE_LOG_WARNING, cat(lost, " log lines were dropped, because the log fell behind"), when);
        }
        to.deliver(level, line, when);
    });
    ++waiting_lines;
    waiting_bytes += text.size();
    to.thread.post(one);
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
