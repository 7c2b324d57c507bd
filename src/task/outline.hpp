#pragma once

#include "base/blocks.hpp"

namespace sconce {

/// Pixels [begin, end) of one row.
struct PixelRun {
    std::int64_t y = 0;
    std::uint32_t begin = 0, end = 0;
    void fields(auto& io) { io(y, begin, end); }
};

/// The bounds, area, centroid and outer contour of one 8-connected region, whose runs may come in any order.
Item measure(std::vector<PixelRun> runs);

}  // namespace sconce
