#pragma once

#include "os/path.hpp"

namespace sconce::cli {

namespace fs = std::filesystem;
using os::to_path;

/// UTF-8 with forward slashes, so that a row reads the same on every system.
inline std::string path_text(const fs::path& path) {
    const std::u8string text = path.generic_u8string();
    return {text.begin(), text.end()};
}

}  // namespace sconce::cli
