// What a result keeps of its frame, so that it is never drawn on another.
#pragma once

#include "base/frame.hpp"

namespace sconce {

struct Fingerprint {
    std::uint32_t pixel_format = 0;
    sconce_rect roi{};
    std::uint64_t hash = 0;  ///< Of samples that are spread evenly over the region of interest, whatever the stride.
};

/// Reads at most 32 kB of each plane.
Fingerprint fingerprint_of(const Frame& frame) noexcept;

}  // namespace sconce
