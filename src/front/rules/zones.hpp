// Parts of the frame in which nothing counts.
#pragma once

#include <limits>
#include <unordered_map>

#include "base/pixel_size.hpp"
#include "protocol/result_block.hpp"

namespace sconce {
class JsonField;
}

namespace sconce::rules {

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
    void add(std::vector<Vertex> corners, bool in_millimetres = false);
    bool empty() const { return polygons_.empty(); }

    /// Whether any is not in pixels. The rest of this class needs them all in pixels.
    bool is_physical() const { return is_physical_; }
    Zones in_pixels_of(PixelSize pixel) const;

    /// Adds what they cover of one row of pixels, in any order, and lowers `until` to suit.
    void add_to(ZoneRow& found, double row) const;

private:
    struct Polygon {
        std::vector<Vertex> corners;
        double top, bottom;
        bool in_millimetres;
    };

    std::vector<Polygon> polygons_;
    bool is_physical_ = false;
};

/// Zones as rows of pixels. It works out each row once, however many items lie on it.
class ZoneRows {
public:
    /// The zones of `shared` count too. Both must outlive this.
    ZoneRows(const Zones& zones, PixelSize pixel, ZoneRows* shared = nullptr)
        : given_(zones), scaled_(zones.is_physical() ? zones.in_pixels_of(pixel) : Zones()), shared_(shared) {}

    /// Whether each pixel of a region or a box lies in some zone.
    bool cover(const Item& item);

private:
    bool empty() const { return given_.empty() && (shared_ == nullptr || shared_->empty()); }

    const ZoneRow& at(double row);
    bool cover_rotated(const Item& box, Stretch columns, double top, std::int64_t rows);

    const Zones& given_;
    Zones scaled_;  ///< Empty where they are all in pixels.
    ZoneRows* shared_;
    std::unordered_map<double, ZoneRow> rows_;
};

}  // namespace sconce::rules
