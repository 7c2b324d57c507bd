// Errors name the file.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "os/file.hpp"

namespace sconce::cli {

inline std::string read_file(const std::filesystem::path& path) { return os::read_text(path, SIZE_MAX); }

/// As UTF-8, from that or from UTF-16 with its mark.
std::string read_text_file(const std::filesystem::path& path);

/// With any system's line ends.
std::vector<std::string> read_text_lines(const std::filesystem::path& path);

}  // namespace sconce::cli
