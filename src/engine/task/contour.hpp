#pragma once

#include "protocol/result_block.hpp"

namespace sconce {

/// Pixels [begin, end) of one row.
struct PixelRun {
    std::int64_t y = 0;
    std::uint32_t begin = 0, end = 0;
    void fields(auto& io) { io(y, begin, end); }
};

/// Adds the centroid and the outer contour to an 8-connected region that has its bounds and area. Its runs may come in
/// any order.
void measure(std::vector<PixelRun> runs, Item& region);

}  // namespace sconce
