// Whole files in and out, with errors that name them.
#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

namespace sconce::cli::review {

std::ifstream open_file(const std::filesystem::path& path);
std::string read_file(const std::filesystem::path& path);

/// Of UTF-8, or of UTF-16 with its mark, with any system's line ends.
std::vector<std::string> read_text_lines(const std::filesystem::path& path);

/// Makes its folder. The file appears whole or not at all.
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// A new folder among the system's temporary files, removed with all that it holds.
class ScratchFolder {
public:
    ScratchFolder();
    ~ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;

    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

}  // namespace sconce::cli::review
