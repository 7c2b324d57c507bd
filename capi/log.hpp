// Lines go to the host's callback, a rotating file and the debugger, from a thread of their own.
#pragma once

#include <sconce/sconce.h>

#include <cstdint>
#include <string>

namespace sconce::log {

bool wants(std::int32_t level);

/// Never blocks. Lines that the destinations cannot keep up with are dropped, and counted.
void write(std::int32_t level, const std::string& text) noexcept;

void to_callback(sconce_log_callback callback, void* user, std::int32_t level);

/// A null `path` closes the file.
void to_file(const char* path, std::int32_t level, std::uint64_t max_bytes, std::uint32_t old_files);

}  // namespace sconce::log
