// Telling whether a file still holds what it held when its row was made.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "console/json.hpp"

namespace sconce::cli {

/// Each part is zero where it is not known.
struct FileVersion {
    std::uint64_t stamp = 0;   ///< Of the file's size and times. While it stays the same, the file need not be read.
    std::uint64_t digest = 0;  ///< Of its bytes, so that a file that was only copied or touched is still the same.

    static FileVersion of_row(const Json& row);
    void add_to(Json& row) const;

    /// False for a file that has gone or cannot be read: nothing says that it holds another image.
    bool differs_from(const std::filesystem::path& file) const;
};

std::uint64_t stamp_of(const std::filesystem::path& file);
std::uint64_t digest_of_bytes(std::string_view bytes);
std::uint64_t digest_of_file(const std::filesystem::path& file);

/// A row's name without the ~2 that sets it apart from another row's.
std::string without_copy_mark(const std::string& name, const std::string& file);

}  // namespace sconce::cli
