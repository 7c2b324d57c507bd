// Parts of the frame in which nothing counts.
#pragma once

#include "base/blocks.hpp"

namespace sconce::line {

class Entry;

struct Point {
    double x = 0, y = 0;
};

/// A pixel is in a zone if its centre is.
class Zones {
public:
    /// Adds a list of rectangles and polygons.
    void read(const Entry& list);
    bool empty() const { return polygons_.empty(); }

    /// Whether each pixel of a region or a box lies in some zone.
    bool cover(const Item& item) const;

private:
    /// The columns from `begin` and before `end`.
    struct Stretch {
        double begin, end;
    };

    /// In order, and with gaps between them.
    std::vector<Stretch> stretches_at(double y) const;

    std::vector<std::vector<Point>> polygons_;
};

}  // namespace sconce::line
