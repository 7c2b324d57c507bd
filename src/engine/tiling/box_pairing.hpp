// Tells which boxes of two overlapping tiles are of one object.
#pragma once

#include <string>
#include <vector>

#include "task/box_geometry.hpp"

namespace sconce {

/// A byte for each pixel of `bounds`, or none.
struct BoxMask {
    BoxBounds bounds;
    std::string pixels;

    /// Where that pixel is in `pixels`.
    std::size_t index(double x, double y) const;
    void fields(auto& io) { io(bounds, pixels); }
};

/// One tile's box of an object.
struct TileBox {
    BoxBounds box;
    BoxMask mask;
    std::int32_t id = 0;
    std::uint32_t group = 0;  ///< The merger's.
    Vertices corners;         ///< Empty unless it is rotated.
    void fields(auto& io) { io(box, mask, id, group, corners); }
};

struct TileView {
    BoxBounds seen;
    std::vector<TileBox> boxes;
    void fields(auto& io) { io(seen, boxes); }
};

/// Whether the box touches an edge of its tile that `wider` reaches beyond.
bool is_cut(const BoxBounds& box, const BoxBounds& tile, const BoxBounds& wider);

struct BoxPair {
    std::size_t earlier, later;  ///< Places among the tiles' boxes.
    bool disputed;               ///< One tile saw the object end, and the other saw it go on beyond that tile.
};

/// Two boxes are of one object if they agree on the pixels that both tiles see.
std::vector<BoxPair> pair_boxes(const TileView& earlier, const TileView& later, bool class_aware);

}  // namespace sconce
