// Parts of the frame in which nothing counts.
#pragma once

#include <limits>
#include <unordered_map>

#include "protocol/result_block.hpp"

namespace sconce {
class JsonField;
}

namespace sconce::rules {

struct Vertex {
    double x = 0, y = 0;
};

/// The first pixel whose centre is not before that place.
double pixel_from(double place);

/// The columns from `begin` and before `end`.
struct Stretch {
    double begin, end;
};

struct ZoneRow {
    std::vector<Stretch> stretches;
    double until = std::numeric_limits<double>::infinity();  ///< The rows before this one are all the same.

    /// The stretches must be in order, with gaps between them.
    bool covers(Stretch columns) const;
};

/// A pixel is in a zone if its centre is.
class Zones {
public:
    /// Adds a list of rectangles and polygons.
    void read(const JsonField& list);
    bool empty() const { return polygons_.empty(); }

    /// Adds what they cover of one row of pixels, in any order, and lowers `until` to suit.
    void add_to(ZoneRow& found, double row) const;

private:
    struct Polygon {
        std::vector<Vertex> corners;
        double top, bottom;
    };

    std::vector<Polygon> polygons_;
};

/// Zones as rows of pixels. It works out each row once, however many items lie on it.
class ZoneRows {
public:
    /// The zones of `shared` count too. Both must outlive this.
    explicit ZoneRows(const Zones& zones, ZoneRows* shared = nullptr) : zones_(zones), shared_(shared) {}

    /// Whether each pixel of a region or a box lies in some zone.
    bool cover(const Item& item);

private:
    bool empty() const { return zones_.empty() && (shared_ == nullptr || shared_->empty()); }

    const ZoneRow& at(double row);

    const Zones& zones_;
    ZoneRows* shared_;
    std::unordered_map<double, ZoneRow> rows_;
};

}  // namespace sconce::rules
