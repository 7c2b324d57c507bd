#include "os/file.hpp"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <vector>

#include "base/error.hpp"
#include "os/path.hpp"
#include "os/process.hpp"

#ifdef _WIN32
#include <io.h>

#include "os/windows/win32.hpp"
#else
#include <dirent.h>
#include <unistd.h>
#endif

namespace sconce::os {
namespace {

namespace fs = std::filesystem;

std::error_code last_error() { return {errno, std::generic_category()}; }

[[noreturn]] void fail_to(const char* verb, const fs::path& path, const std::string& reason) {
    fail(SCONCE_ERROR_FILE, "cannot ", verb, ' ', to_utf8(path), ": ", reason);
}

/// The C runtime on Windows calls a lock, and a virus scanner's verdict, "permission denied" or "invalid argument".
std::string why_it_failed() {
    const std::error_code error = last_error();
#ifdef _WIN32
    if (error == std::errc::permission_denied || error == std::errc::invalid_argument) return error_text(_doserrno);
#endif
    return error.message();
}

File open_to_read(const fs::path& path) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (status.type() == fs::file_type::not_found) fail_to("read", path, "No such file or directory");
    // Where even its status is refused, the attempt to open it gives the better reason.
    if (!error && !fs::is_regular_file(status))
        fail_to("read", path, fs::is_directory(status) ? "it is a folder" : "it is not a regular file");
    File file = open_file(path, false);
    if (!file) fail_to("read", path, why_it_failed());
    return file;
}

#ifdef _WIN32
bool flush_to_disk(std::FILE* file) { return std::fflush(file) == 0 && _commit(_fileno(file)) == 0; }

std::error_code put_in_place(const fs::path& from, const fs::path& to) {
    if (MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH) != 0) return {};
    return {static_cast<int>(GetLastError()), std::system_category()};
}
#else
using Folder = std::unique_ptr<DIR, int (*)(DIR*)>;

Folder open_folder(const fs::path& path) { return {opendir(path.empty() ? "." : path.c_str()), closedir}; }

/// EINVAL comes from a file system that has nothing to flush.
bool flush_to_disk(std::FILE* file) { return std::fflush(file) == 0 && (fsync(fileno(file)) == 0 || errno == EINVAL); }

std::error_code put_in_place(const fs::path& from, const fs::path& to) {
    return std::rename(from.c_str(), to.c_str()) == 0 ? std::error_code() : last_error();
}
#endif

}  // namespace

File open_file(const fs::path& path, bool write) {
#ifdef _WIN32
    return {_wfopen(path.c_str(), write ? L"wbN" : L"rbN"), std::fclose};
#else
    return {std::fopen(path.c_str(), write ? "wbe" : "rbe"), std::fclose};
#endif
}

void read_in_pieces(const fs::path& path, const std::function<void(std::span<const std::byte>)>& take) {
    const File file = open_to_read(path);
    std::vector<std::byte> piece(1 << 20);
    while (std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
        const std::size_t count = std::fread(piece.data(), 1, piece.size(), file.get());
        if (count > 0) take({piece.data(), count});
    }
    if (std::ferror(file.get()) != 0) fail_to("read", path, why_it_failed());
}

void read_file(const fs::path& path, std::uint64_t limit, const std::function<std::byte*(std::size_t)>& reserve) {
    const File file = open_to_read(path);
    std::error_code error;
    const std::uint64_t size = fs::file_size(path, error);
    if (error) fail_to("read", path, error.message());
    if (size > limit || size > SIZE_MAX) {
        fail_to("read", path, cat("it holds ", size_text(size), ", above the limit of ", size_text(limit)));
    }
    const auto count = static_cast<std::size_t>(size);
    std::byte* target = reserve(count);
    if (count > 0 && std::fread(target, 1, count, file.get()) != count) {
        fail_to("read", path, std::ferror(file.get()) != 0 ? why_it_failed() : "it shrank while it was read");
    }
}

std::string read_text(const fs::path& path, std::uint64_t limit) {
    std::string text;
    read_file(path, limit, [&](std::size_t size) {
        text.resize(size);
        return reinterpret_cast<std::byte*>(text.data());
    });
    return text;
}

void flush_folder([[maybe_unused]] const fs::path& folder) {
#ifndef _WIN32  // there a rename is written through
    const Folder opened = open_folder(folder);
    if (const int descriptor = opened ? dirfd(opened.get()) : -1; descriptor >= 0) fsync(descriptor);
#endif
}

void list_folder(const fs::path& folder, const std::function<void(const fs::path&)>& take) {
#ifdef _WIN32
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); !error && entry != end(entry); entry.increment(error))
        take(entry->path().filename());
#else
    // GCC's directory_iterator ends the process when memory runs out.
    const Folder listing = open_folder(folder);
    for (const dirent* entry = nullptr; listing && (entry = readdir(listing.get())) != nullptr;) {
        const std::string_view name = entry->d_name;
        if (name != "." && name != "..") take(name);
    }
#endif
}

AtomicFile::AtomicFile(fs::path path, fs::path partial) : path_(std::move(path)), partial_(std::move(partial)) {
    static std::atomic<std::uint64_t> serial{0};
    if (partial_.empty()) partial_ = path_.parent_path() / cat(".sconce-", process_id(), '-', ++serial, ".partial");
    if (std::error_code ignored; fs::is_other(fs::status(path_, ignored)))
        fail_to("write", path_, "it is not a regular file");
    file_ = open_file(partial_, true);
    if (!file_) fail_to("write", path_, why_it_failed());
}

AtomicFile::~AtomicFile() {
    file_.reset();
    if (std::error_code ignored; !partial_.empty()) fs::remove(partial_, ignored);
}

void AtomicFile::write(std::span<const std::byte> bytes) {
    if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size())
        fail_to("write", path_, last_error().message());
}

void AtomicFile::commit() {
    const bool is_written = flush_to_disk(file_.get()) && std::fclose(file_.release()) == 0;
    if (const std::error_code error = is_written ? put_in_place(partial_, path_) : last_error())
        fail_to("write", path_, error.message());
    partial_.clear();
}

void write_file(const fs::path& path, std::span<const std::byte> bytes) { write_file(path, {&bytes, 1}, {}); }

void write_file(const fs::path& path, std::span<const std::span<const std::byte>> pieces, const fs::path& partial) {
    AtomicFile file(path, partial);
    for (const std::span<const std::byte> piece : pieces) file.write(piece);
    file.commit();
}

}  // namespace sconce::os
