// The forms that an object has besides its upright box.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/geometry.hpp"
#include "results/box.hpp"

namespace sconce::cli {

/// x and y of each corner.
using Polygon = std::vector<double>;

Polygon corners_of(const Bounds& box);
Polygon corners_of(const RotatedBox& box);
Bounds bounds_of(const Polygon& polygon);

/// The box of least area around it.
RotatedBox rotated_box_of(const Polygon& polygon);

double shared_area(const RotatedBox& a, const RotatedBox& b);

struct NamedPoint {
    double x = 0, y = 0;
    double score = 0;  ///< For a label, 0 if the point is not labelled.
    std::string name;
};

/// Pixels in the order of COCO's run lengths: down each column, from the left.
struct PixelRuns {
    struct PixelSpan {
        std::uint64_t begin, end;
    };

    int height = 0;
    std::vector<PixelSpan> spans;  ///< Rising, and apart from each other.

    /// For a span that starts no earlier than the last.
    void add(PixelSpan span);

    double area() const;
    Bounds bounds() const;

    /// Calls `visit` with each pixel's place among those of an image of that width, counted row by row.
    template <class Visit>
    void for_each(int width, Visit visit) const {
        for (const PixelSpan& span : spans) {
            for (std::uint64_t at = span.begin; at < span.end; ++at) visit(at % height * width + at / height, at);
        }
    }
};

double shared_area(const PixelRuns& a, const PixelRuns& b);

/// The pixels that pycocotools gives for those polygons together.
PixelRuns fill_polygons(const std::vector<Polygon>& polygons, int width, int height);

}  // namespace sconce::cli
