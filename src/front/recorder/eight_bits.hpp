// A frame in eight bits, for people to look at. No result ever depends on it.
#pragma once

#include <vector>

#include "base/frame.hpp"

namespace sconce {

/// 3 for red, green and blue. 1 for grey, for a Bayer frame's mosaic and for the brightness of YUV.
std::uint32_t eight_bit_channels(const PixelFormat& format);

/// `whole` has no region of interest.
std::vector<std::byte> to_eight_bits(const Frame& whole);

}  // namespace sconce
