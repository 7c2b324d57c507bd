// Paths are UTF-8 everywhere in Sconce, and become the system's own form only here.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace sconce::os {

inline std::filesystem::path to_path(std::string_view utf8) {
#ifdef _WIN32
    return std::u8string(utf8.begin(), utf8.end());
#else
    return utf8;
#endif
}

inline std::string to_utf8(const std::filesystem::path& path) {
#ifdef _WIN32
    const std::u8string text = path.u8string();
    return {text.begin(), text.end()};
#else
    return path.native();
#endif
}

}  // namespace sconce::os
