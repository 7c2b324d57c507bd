#include "base/geometry.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <tuple>
#include <vector>

namespace sconce {
namespace {

bool turns_inward(const Vertex& a, const Vertex& b, const Vertex& c) {
    return (b.x - a.x) * (c.y - a.y) <= (b.y - a.y) * (c.x - a.x);
}

/// Andrew's monotone chain.
std::vector<Vertex> convex_hull(std::span<const Vertex> corners) {
    std::vector<Vertex> sorted(corners.begin(), corners.end());
    std::sort(sorted.begin(), sorted.end(),
              [](const Vertex& a, const Vertex& b) { return std::tie(a.x, a.y) < std::tie(b.x, b.y); });
    std::vector<Vertex> hull;
    for (int half = 0; half < 2 && !sorted.empty(); ++half) {
        const std::size_t start = hull.size();
        for (const Vertex& corner : sorted) {
            while (hull.size() >= start + 2 && turns_inward(hull[hull.size() - 2], hull.back(), corner))
                hull.pop_back();
            hull.push_back(corner);
        }
        hull.pop_back();  // the other half starts with it
        std::reverse(sorted.begin(), sorted.end());
    }
    return hull;
}

struct Interval {
    double low = std::numeric_limits<double>::infinity(), high = -low;

    void add(double value) { std::tie(low, high) = std::pair(std::min(low, value), std::max(high, value)); }
    double size() const { return high - low; }
    double middle() const { return (low + high) / 2; }
};

}  // namespace

RotatedBox smallest_box(std::span<const Corner> contour, double pixel_width, double pixel_height) {
    std::vector<Vertex> corners;
    corners.reserve(contour.size());
    for (const Corner& corner : contour)
        corners.push_back({static_cast<double>(corner.x), static_cast<double>(corner.y)});
    return smallest_box(corners, pixel_width, pixel_height);
}

RotatedBox smallest_box(std::span<const Vertex> corners, double pixel_width, double pixel_height) {
    // One side of the best box lies along an edge of the hull, which on a grid has few.
    const std::vector<Vertex> hull = convex_hull(corners);
    RotatedBox best;
    double least = std::numeric_limits<double>::infinity();
    for (std::size_t i = 0; i < hull.size(); ++i) {
        const Vertex& next = hull[(i + 1) % hull.size()];
        double dx = (next.x - hull[i].x) * pixel_width;
        double dy = (next.y - hull[i].y) * pixel_height;
        const double edge = std::hypot(dx, dy);
        if (edge == 0) continue;
        dx /= edge;
        dy /= edge;
        Interval along;
        Interval across;
        for (const Vertex& corner : hull) {
            along.add(corner.x * pixel_width * dx + corner.y * pixel_height * dy);
            across.add(corner.y * pixel_height * dx - corner.x * pixel_width * dy);
        }
        // Rounding must not choose between boxes of equal area.
        if (along.size() * across.size() >= least * (1 - 1e-12)) continue;
        least = along.size() * across.size();
        const bool lengthwise = along.size() >= across.size();
        const double angle = std::atan2(lengthwise ? dy : dx, lengthwise ? dx : -dy) * 180 / std::numbers::pi;
        best = {along.middle() * dx - across.middle() * dy, along.middle() * dy + across.middle() * dx,
                std::max(along.size(), across.size()), std::min(along.size(), across.size()),
                angle + (angle > 90 ? -180 : (angle <= -90 ? 180 : 0))};
    }
    return best;
}

}  // namespace sconce
