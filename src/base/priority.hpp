#pragma once

#include <cstdint>

namespace sconce {

/// Of a model's threads and streams.
enum class Priority : std::int32_t { low = -1, normal = 0, high = 1 };

}  // namespace sconce
