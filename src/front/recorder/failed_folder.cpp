#include "recorder/failed_folder.hpp"

#include <algorithm>
#include <atomic>

#include "base/error.hpp"
#include "os/file.hpp"
#include "os/path.hpp"
#include "os/process.hpp"

namespace sconce {
namespace {

namespace fs = std::filesystem;

/// Programs that list images pass over names that start so, as they do for macOS's files of metadata.
constexpr std::string_view partial_start = "._", partial_end = ".partial";

std::string padded(std::int64_t number, std::size_t digits) {
    const std::string text = cat(number);
    return std::string(digits - std::min(digits, text.size()), '0') + text;
}

/// In `pattern`, # is a run of digits.
bool fits(std::string_view name, std::string_view pattern) {
    for (const char wanted : pattern) {
        const std::size_t length =
            wanted == '#' ? std::min(name.find_first_not_of("0123456789"), name.size()) : name.starts_with(wanted);
        if (length == 0) return false;
        name.remove_prefix(length);
    }
    return name.empty();
}

bool is_own(std::string_view name) {
    return fits(name, "sconce-#T#.#Z-#-#-tag#.tif") || fits(name, "sconce-#T#.#Z-#-#-tag#.json");
}

/// What a process left when it was killed in the middle of a file.
bool is_abandoned(const fs::path& file, std::string_view name) {
    if (!name.starts_with(partial_start) || !name.ends_with(partial_end)) return false;
    name.remove_suffix(partial_end.size());
    std::error_code error;
    return is_own(name.substr(partial_start.size())) &&
           fs::last_write_time(file, error) + std::chrono::hours(1) < fs::file_time_type::clock::now() && !error;
}

void make_folder(const fs::path& path) {
    std::error_code error;
    fs::create_directories(path, error);
    if (error)
        fail(SCONCE_ERROR_FILE, "cannot make the folder ", os::to_utf8(path), " for save_failed: ", error.message());
}

}  // namespace

std::string time_text(WallTime time) {
    using namespace std::chrono;
    const sys_days day = floor<days>(time);
    const year_month_day date(day);
    const hh_mm_ss clock(floor<microseconds>(time - day));
    return cat(padded(static_cast<int>(date.year()), 4), '-', padded(static_cast<unsigned>(date.month()), 2), '-',
               padded(static_cast<unsigned>(date.day()), 2), 'T', padded(clock.hours().count(), 2), ':',
               padded(clock.minutes().count(), 2), ':', padded(clock.seconds().count(), 2), '.',
               padded(clock.subseconds().count(), 6), 'Z');
}

FailedFolder::FailedFolder(fs::path path, std::uint64_t limit) : path_(std::move(path)), limit_(limit) {
    make_folder(path_);
}

std::string FailedFolder::name_for(WallTime time, std::uint64_t tag) {
    static std::atomic<std::uint64_t> serial{0};
    std::string stamp = time_text(time);
    std::erase_if(stamp, [](char letter) { return letter == '-' || letter == ':'; });
    return cat("sconce-", stamp, '-', os::process_id(), '-', ++serial, "-tag", tag);
}

void FailedFolder::add(const std::string& name, Pieces image, const std::string& json) {
    make_folder(path_);  // someone may have moved it away, to look through it
    if (!is_listed_) tidy();
    std::uint64_t image_bytes = 0;
    for (const std::span<const std::byte> piece : image) image_bytes += piece.size();
    make_room(image_bytes + json.size());
    const auto write = [&](const std::string& file, Pieces pieces) {
        os::write_file(path_ / file, pieces, path_ / cat(partial_start, file, partial_end));
        os::flush_folder(path_);
    };
    write(name + ".json", std::array{std::as_bytes(std::span(json))});
    try {
        write(name + ".tif", image);
    } catch (...) {
        std::error_code ignored;
        fs::remove(path_ / (name + ".json"), ignored);
        throw;
    }
    sizes_.insert({{name + ".json", json.size()}, {name + ".tif", image_bytes}});
    used_ += image_bytes + json.size();
}

void FailedFolder::tidy() {
    decltype(sizes_) found;
    std::uint64_t total = 0;
    os::list_folder(path_, [&](const fs::path& entry) {
        // Others' names need not be valid text, and none of ours goes beyond ASCII.
        std::string name;
        for (const auto letter : entry.native()) name += letter > 0 && letter < 127 ? static_cast<char>(letter) : '?';
        const fs::path file = path_ / entry;
        std::error_code gone;
        if (is_abandoned(file, name)) fs::remove(file, gone);
        if (!is_own(name)) return;
        // A file never changes, so each is asked for its kind and size once.
        const auto known = sizes_.find(name);
        if (known == sizes_.end() && !fs::is_regular_file(fs::symlink_status(file, gone))) return;
        const std::uint64_t size = known != sizes_.end() ? known->second : fs::file_size(file, gone);
        if (gone) return;
        found.emplace(std::move(name), size);
        total += size;
    });
    sizes_ = std::move(found);
    used_ = total;
    is_listed_ = true;
    make_room(0);
}

void FailedFolder::make_room(std::uint64_t bytes) {
    std::string last;
    for (auto file = sizes_.begin(); file != sizes_.end();) {
        // A frame's two files go together.
        std::string frame = file->first.substr(0, file->first.rfind('.'));
        if (used_ + bytes <= limit_ && frame != last) return;
        last = std::move(frame);
        std::error_code error;
        fs::remove(path_ / file->first, error);
        // On Windows a viewer may hold it open. Then it still counts, and the next one goes.
        if (!error) used_ -= file->second;
        file = error ? std::next(file) : sizes_.erase(file);
    }
    if (bytes > 0 && used_ + bytes > limit_)
        fail(SCONCE_ERROR_FILE, "the older frames in ", os::to_utf8(path_), " cannot be deleted to make room");
}

}  // namespace sconce
