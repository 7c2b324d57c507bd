// Compiled code turns every exception into one code, so a pool's refusal has to be seen at the pool.
#pragma once

#include <cstdint>

#include "memory/device.hpp"

namespace sconce {

/// How many of LibTorch's allocations have failed: on the CPU the calling thread's, since the first call.
std::int64_t refused_allocations(const Device& device);

}  // namespace sconce
