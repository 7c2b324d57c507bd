#include "inputs/watched_feed.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.hpp"
#include "console/console.hpp"
#include "files/fingerprint.hpp"
#include "files/paths.hpp"
#include "inputs/image_files.hpp"

#ifdef _WIN32
#include <windows.h>
#else
#include <fcntl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <csignal>
#endif

namespace sconce::cli {
namespace {

/// Of its path, size and time. Zero if it has gone.
std::uint64_t version_of(const std::string& path) {
    const fs::path file = to_path(path);
    std::error_code error;
    const std::uintmax_t size = fs::file_size(file, error);
    if (error) return 0;
    const auto time = fs::last_write_time(file, error).time_since_epoch().count();
    return error ? 0 : fingerprint(path + '/' + std::to_string(size) + '/' + std::to_string(time));
}

/// Such a file holds an image, but is about to get its real name.
bool has_a_temporary_name(const fs::path& file) {
    static const std::set<std::string> endings{".tmp", ".temp", ".part", ".partial", ".filepart", ".crdownload"};
    return path_text(file.filename()).starts_with('.') || endings.contains(lower_case(path_text(file.extension())));
}

/// False where the system cannot tell.
bool is_open_for_writing(const fs::path& file) {
#ifdef _WIN32
    const HANDLE handle = CreateFileW(file.c_str(), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE, nullptr,
                                      OPEN_EXISTING, 0, nullptr);
    if (handle == INVALID_HANDLE_VALUE) return GetLastError() == ERROR_SHARING_VIOLATION;
    CloseHandle(handle);
    return false;
#else
    const int descriptor = open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) return false;
    // Linux grants no read lease on such a file. A writer that comes just now signals us, and SIGURG does no harm.
    const bool refused =
        fcntl(descriptor, F_SETSIG, SIGURG) == 0 && fcntl(descriptor, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
    // NFS and SMB refuse leases for reasons of their own.
    struct statfs system {};
    constexpr std::array<std::uint32_t, 3> shares{0x6969, 0xFF534D42, 0xFE534D42};
    const bool is_local =
        fstatfs(descriptor, &system) == 0 && std::ranges::count(shares, static_cast<std::uint32_t>(system.f_type)) == 0;
    close(descriptor);
    return refused && is_local;
#endif
}

}  // namespace

std::vector<FileSearch> searches_to_watch(const InputFlags& flags) {
    std::vector<FileSearch> searches;
    for (const std::string& argument : flags.inputs) {
        std::optional<FileSearch> search = FileSearch::of_folder(argument);
        if (!search) search = FileSearch::of_wildcard(argument);
        if (!search) {
            throw std::runtime_error("--watch follows folders, and wildcards in quotes, but " + argument +
                                     " is not a folder");
        }
        searches.push_back(std::move(*search));
    }
    return searches;
}

std::optional<InputFile> WatchedFeed::next() {
    if (ready_.empty() && Clock::now() >= next_scan_) scan();
    while (!ready_.empty()) {
        InputFile input = std::move(ready_.front());
        ready_.pop_front();
        if (version_of(input.path) != input.version) {
            try_later(input);
            continue;
        }
        if (input.name.empty()) input.name = manifest_.admit(input.path).value_or("");
        if (!input.name.empty()) return input;
    }
    return std::nullopt;
}

void WatchedFeed::try_later(const InputFile& input) {
    const std::lock_guard lock(returning_);
    returned_.push_back(input);
}

void WatchedFeed::scan() {
    const Clock::time_point start = Clock::now();
    {
        const std::lock_guard lock(returning_);
        for (const InputFile& input : std::exchange(returned_, {})) {
            dealt_with_.erase(input.version);
            waiting_[input.path] = {input.version, start, input.name, true};
        }
    }
    for (auto& entry : waiting_) entry.second.is_there = false;
    const auto warn = [&](const std::string& /*folder*/, const std::string& problem) {
        if (problems_told_.insert(problem).second) tell("warning: " + problem);
    };
    for (const FileSearch& search : searches_)
        search.walk(to_path(flags_.out), {[this](const std::string& path) { look_at(path); }, warn});
    std::erase_if(waiting_, [](const auto& entry) { return !entry.second.is_there; });

    // However large the folder, listing it takes at most a quarter of one core.
    const Clock::time_point end = Clock::now();
    next_scan_ = end + std::max<Clock::duration>(std::chrono::milliseconds(100), 3 * (end - start));
}

void WatchedFeed::look_at(const std::string& path) {
    const std::uint64_t version = version_of(path);
    if (version == 0 || dealt_with_.contains(version)) return;
    const fs::path file = to_path(path);
    if (has_a_temporary_name(file)) return;

    PendingFile& waiting = waiting_[path];
    waiting.is_there = true;
    if (waiting.version != version) {
        waiting = {version, Clock::now(), waiting.name};
        return;
    }
    const double unchanged = std::chrono::duration<double>(Clock::now() - waiting.since).count();
    if (unchanged < (waiting.was_tried ? flags_.patience_seconds : flags_.settle_seconds) || is_open_for_writing(file))
        return;
    if (!is_an_image(file)) {
        ++passed_over_;
    } else if (!flags_.excludes || !flags_.excludes(path)) {
        ready_.push_back({path, waiting.name, "", version, !waiting.was_tried});
    }
    dealt_with_.insert(version);
    waiting_.erase(path);
}

}  // namespace sconce::cli
