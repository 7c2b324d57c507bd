// The part of console.hpp that needs no JSON library, which is slow to compile.
#pragma once

#include <filesystem>
#include <string>

namespace sconce::cli {

std::filesystem::path to_path(const std::string& utf8);
std::string to_utf8(const std::filesystem::path& path);
std::string fixed(double value, int decimals);

/// One line of UTF-8 that a terminal only shows: control characters are written as JSON writes them. All text on
/// stdout that may hold a user's words passes through this, or through to_text().
std::string printable(const std::string& text);

/// Writes "sconce: " and one printable line to stderr, above the progress bar. Safe from any thread.
void tell(const std::string& line);

}  // namespace sconce::cli
