#include "files/writing.hpp"

#include <cerrno>

#include "base/error.hpp"
#include "files/paths.hpp"

#ifdef _WIN32
#include <windows.h>
#else
#include <fcntl.h>
#include <unistd.h>
#endif

namespace sconce::cli {
namespace {

std::error_code last_error() { return {errno, std::generic_category()}; }

fs::path folder_of(const fs::path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

/// Some file systems cannot flush at all, or cannot flush a folder. That is no error, since nothing more can be done.
std::error_code try_to_flush(const fs::path& path) {
#ifdef _WIN32
    const HANDLE handle =
        CreateFileW(path.c_str(), GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                    OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr);
    const DWORD error = handle != INVALID_HANDLE_VALUE && FlushFileBuffers(handle) != 0 ? 0 : GetLastError();
    if (handle != INVALID_HANDLE_VALUE) CloseHandle(handle);
    std::error_code ignored;
    const bool cannot =
        error == ERROR_INVALID_FUNCTION || error == ERROR_NOT_SUPPORTED || fs::is_directory(path, ignored);
    return {cannot ? 0 : static_cast<int>(error), std::system_category()};
#else
    const int descriptor = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    const int error = descriptor >= 0 && fsync(descriptor) == 0 ? 0 : errno;
    if (descriptor >= 0) close(descriptor);
    return {error == EINVAL || error == ENOTSUP || error == EACCES ? 0 : error, std::generic_category()};
#endif
}

}  // namespace

void fail_to_write(const fs::path& path, const std::error_code& error) {
    fail(SCONCE_ERROR_FILE, "cannot write ", path_text(path), ": ", error.message());
}

bool is_same_folder(const fs::path& one, const fs::path& other) {
    // MinGW's library finds nothing at a path that ends in a separator.
    std::error_code ignored;
    return !one.empty() && !other.empty() && fs::equivalent(one / ".", other / ".", ignored);
}

void make_folders(const fs::path& folder) {
    std::error_code error;
    fs::create_directories(folder, error);
    if (error) fail_to_write(folder, error);
}

void flush_to_disk(const fs::path& path) {
    if (const std::error_code error = try_to_flush(path)) fail_to_write(path, error);
}

void make_folders_durably(const fs::path& folder) {
    if (std::error_code ignored; folder.empty() || fs::is_directory(folder, ignored)) return;
    if (folder.has_relative_path()) make_folders_durably(folder.parent_path());
    make_folders(folder);
    flush_to_disk(folder_of(folder));
}

bool is_partial(const fs::path& file) {
    return file.extension() == ".partial" && path_text(file.filename()).starts_with(".sconce-");
}

void write_durably(const fs::path& path, std::string_view bytes) {
    make_folders_durably(path.parent_path());
    os::write_file(path, std::as_bytes(std::span(bytes)));
    flush_to_disk(folder_of(path));
}

LineFile::LineFile(fs::path path, std::uint64_t size) : path_(std::move(path)), size_(size) {
    std::error_code error;
    if (std::error_code ignored; fs::is_regular_file(path_, ignored)) fs::resize_file(path_, size, error);
    if (error) fail_to_write(path_, error);
    file_.open(path_, std::ios::binary | std::ios::app);
    if (!file_) fail_to_write(path_, last_error());
}

void LineFile::append(std::string_view line) {
    if (file_ << line << std::flush) {
        size_ += line.size();
        return;
    }
    const std::error_code error = last_error();
    file_.close();
    std::error_code ignored;
    fs::resize_file(path_, size_, ignored);
    fail_to_write(path_, error);
}

}  // namespace sconce::cli
