// Results go to stdout, and messages to stderr.
#pragma once

#include <cstdint>
#include <string>

namespace sconce::cli {

/// Readies the console for UTF-8.
void prepare_console();

/// One line of UTF-8 that a terminal only shows: control characters are written as JSON writes them. All text on
/// stdout that may hold a user's words passes through this, or through to_text().
std::string printable(const std::string& text);

/// Writes to stdout, and throws if that fails.
void print(const std::string& text);

/// Writes "sconce: " and one printable line to stderr, above the progress bar. Safe from any thread.
void tell(const std::string& line);

/// The library's log from that level up, on stderr.
void show_log(std::int32_t level);
void hide_log();

}  // namespace sconce::cli
