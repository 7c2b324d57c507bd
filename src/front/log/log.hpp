// Lines go to the host's callback, a rotating file and the debugger, from a thread of their own.
#pragma once

#include <sconce/sconce.h>

#include <cstdint>
#include <string>

#include "base/text.hpp"

namespace sconce::log {

bool wants(std::int32_t level);

void write_line(std::int32_t level, const std::string& text);
void count_dropped_line() noexcept;

/// Never blocks. Lines that there is no memory for, or that the destinations cannot keep up with, are dropped and
/// counted. Control characters are escaped, so that no text can forge a line.
template <class... Parts>
void write(std::int32_t level, const Parts&... parts) noexcept try {
    if (wants(level)) write_line(level, cat(parts...));
} catch (...) {
    count_dropped_line();
}

void to_callback(sconce_log_callback callback, void* user, std::int32_t level);

/// A null `path` closes the file.
void to_file(const char* path, std::int32_t level, std::uint64_t max_bytes, std::uint32_t old_files);

}  // namespace sconce::log
