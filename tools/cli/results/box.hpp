#pragma once

#include <algorithm>

namespace sconce::cli {

struct Bounds {
    double x = 0, y = 0, width = 0, height = 0;

    double area() const { return width * height; }
    Bounds grown(double margin) const { return {x - margin, y - margin, width + 2 * margin, height + 2 * margin}; }
    bool operator==(const Bounds&) const = default;
};

/// Of the pixel at that place, counted row by row.
inline Bounds pixel_box(std::size_t pixel, int width) {
    const std::size_t y = pixel / static_cast<std::size_t>(width);
    return {static_cast<double>(pixel % static_cast<std::size_t>(width)), static_cast<double>(y), 1, 1};
}

inline double shared_area(const Bounds& a, const Bounds& b) {
    const double width = std::min(a.x + a.width, b.x + b.width) - std::max(a.x, b.x);
    const double height = std::min(a.y + a.height, b.y + b.height) - std::max(a.y, b.y);
    return width > 0 && height > 0 ? width * height : 0;
}

inline double iou(const Bounds& a, const Bounds& b) {
    const double shared = shared_area(a, b);
    return shared > 0 ? shared / (a.area() + b.area() - shared) : 0;
}

}  // namespace sconce::cli
