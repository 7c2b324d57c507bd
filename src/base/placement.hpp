// Where a frame's pixels land in the network's input. Preprocessing goes this way, and the tasks come back.
#pragma once

#include <sconce/sconce.h>

#include <algorithm>
#include <cstdint>

namespace sconce {

/// Along one axis: `source` pixels are resized to `resized`, which start at `offset` in an input of `input`.
/// A positive offset pads, and a negative one crops.
struct AxisPlacement {
    std::int64_t source = 0, resized = 0, offset = 0, input = 0;

    /// The part of the input that shows the frame.
    int begin() const { return static_cast<int>(std::max<std::int64_t>(offset, 0)); }
    int end() const { return static_cast<int>(std::min(offset + resized, input)); }

    bool operator==(const AxisPlacement&) const = default;
};

struct Placement {
    AxisPlacement x, y;  ///< Of the region of interest.
    sconce_rect roi{};
    sconce_rect canvas{};  ///< The part of the frame that a mask or a map covers.
};

}  // namespace sconce
