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

    /// What the training tool scaled boxes by, if that is not resized / source. Otherwise zero.
    double box_scale = 0;

    /// The frame's pixels for each of the input's, in a box's coordinates.
    double box_step() const {
        return box_scale > 0 ? 1 / box_scale : static_cast<double>(source) / static_cast<double>(resized);
    }

    /// The part of the input that shows the frame.
    int begin() const { return static_cast<int>(std::max<std::int64_t>(offset, 0)); }
    int end() const { return static_cast<int>(std::min(offset + resized, input)); }

    bool operator==(const AxisPlacement&) const = default;
};

/// Where a tile's cells lie along one axis of the whole image: the cell at a pixel's centre is
/// scale * (pixel - origin + 0.5) + offset. With a scale of zero the cells cover the network's input.
struct CellGrid {
    int origin = 0;
    float scale = 0, offset = 0;
};

struct Placement {
    AxisPlacement x, y;  ///< Of the region of interest.
    sconce_rect roi{};
    sconce_rect canvas{};  ///< The part of the frame that a mask or a map covers.
    CellGrid cell_columns{}, cell_rows{};
};

}  // namespace sconce
