// Writing that survives a kill, a power cut or a full disk. A failure is an Error with SCONCE_ERROR_FILE.
#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

#include "os/file.hpp"

namespace sconce::cli {

[[noreturn]] void fail_to_write(const std::filesystem::path& path, const std::error_code& error);

/// False if either does not exist.
bool is_same_folder(const std::filesystem::path& one, const std::filesystem::path& other);

void make_folders(const std::filesystem::path& folder);

/// Returns once a file's bytes, or the names in a folder, are on the disk.
void flush_to_disk(const std::filesystem::path& path);

/// As make_folders, and their names are on the disk when it returns.
void make_folders_durably(const std::filesystem::path& folder);

/// Whether it is what a kill left of an os::AtomicFile.
bool is_partial(const std::filesystem::path& file);

/// Makes its folder. The file appears whole or not at all, and is on the disk when this returns.
void write_durably(const std::filesystem::path& path, std::string_view bytes);

/// Grows by whole lines: one that does not fit is taken back.
class LineFile {
public:
    /// Keeps the first `size` bytes of what is there.
    LineFile(std::filesystem::path path, std::uint64_t size);

    void append(std::string_view line);
    void flush() const { flush_to_disk(path_); }

private:
    std::filesystem::path path_;
    std::uint64_t size_;
    std::ofstream file_;
};

}  // namespace sconce::cli
