#include "files.hpp"

#include <atomic>
#include <cerrno>
#include <sconce/sconce.hpp>

#include "../console.hpp"

namespace sconce::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* partial_start = ".sconce-";
constexpr const char* partial_end = ".partial";

std::error_code last_error() { return {errno, std::generic_category()}; }

}  // namespace

void fail_to_write(const fs::path& path, const std::error_code& error) {
    throw Exception(SCONCE_ERROR_FILE, ("cannot write " + to_utf8(path) + ": " + error.message()).c_str());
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

bool is_partial(const fs::path& file) {
    return file.extension() == partial_end && to_utf8(file.filename()).starts_with(partial_start);
}

WholeFile::WholeFile(fs::path path) : path_(std::move(path)) {
    // The folder's lock keeps other processes out, so a count is enough to tell these apart.
    static std::atomic<std::uint64_t> serial{0};
    partial_ = path_.parent_path() / (partial_start + std::to_string(++serial) + partial_end);
    file_.open(partial_, std::ios::binary);
    if (!file_) fail_to_write(path_, last_error());
}

WholeFile::~WholeFile() {
    if (partial_.empty()) return;
    file_.close();
    std::error_code ignored;
    fs::remove(partial_, ignored);
}

void WholeFile::write(std::string_view bytes) {
    if (!(file_ << bytes)) fail_to_write(path_, last_error());
}

void WholeFile::commit() {
    file_.close();
    std::error_code error = file_ ? std::error_code() : last_error();
    if (file_) fs::rename(partial_, path_, error);
    if (!file_ || error) fail_to_write(path_, error);
    partial_.clear();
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
