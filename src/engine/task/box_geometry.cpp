#include "task/box_geometry.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace sconce {
namespace {

/// Positive if `point` lies to the right of the line from `from` to `to`, with y pointing down.
double side(const Vertex& from, const Vertex& to, const Vertex& point) {
    return (to.x - from.x) * (point.y - from.y) - (to.y - from.y) * (point.x - from.x);
}

}  // namespace

double BoxBounds::area() const { return std::max(right - left, 0.0) * std::max(bottom - top, 0.0); }

BoxBounds BoxBounds::operator&(const BoxBounds& other) const {
    return {std::max(left, other.left), std::max(top, other.top), std::min(right, other.right),
            std::min(bottom, other.bottom)};
}

BoxBounds BoxBounds::operator|(const BoxBounds& other) const {
    return {std::min(left, other.left), std::min(top, other.top), std::max(right, other.right),
            std::max(bottom, other.bottom)};
}

BoxBounds bounds_of(const sconce_rect& rect) {
    const auto real = [](std::uint32_t value) { return static_cast<double>(value); };
    return {real(rect.x), real(rect.y), real(rect.x) + rect.width, real(rect.y) + rect.height};
}

BoxBounds bounds_of(const Item& box) { return {box.x, box.y, box.x + box.width, box.y + box.height}; }

BoxBounds bounds_of(const Vertices& corners, const BoxBounds& limit) {
    BoxBounds all{limit.right, limit.bottom, limit.left, limit.top};
    for (const Vertex& corner : corners) {
        const double x = std::clamp(corner.x, limit.left, limit.right);
        const double y = std::clamp(corner.y, limit.top, limit.bottom);
        all = all | BoxBounds{x, y, x, y};
    }
    return all;
}

void set_bounds(Item& box, const BoxBounds& bounds) {
    const Vertex shift{box.x - bounds.left, box.y - bounds.top};
    for (Keypoint& point : box.keypoints) {
        point.x += shift.x;
        point.y += shift.y;
    }
    if (box.rotated) {
        box.rotated->center_x += shift.x;
        box.rotated->center_y += shift.y;
    }
    box.x = bounds.left;
    box.y = bounds.top;
    box.width = bounds.right - bounds.left;
    box.height = bounds.bottom - bounds.top;
}

RotatedRect rect_of(const Item& box) {
    RotatedRect rect = box.rotated.value_or(RotatedRect{box.width / 2, box.height / 2, box.width, box.height});
    rect.center_x += box.x;
    rect.center_y += box.y;
    return rect;
}

void set_rotated(Item& box, const RotatedRect& rect, const BoxBounds& limit) {
    set_bounds(box, bounds_of(corners_of(rect), limit));
    box.rotated = {rect.center_x - box.x, rect.center_y - box.y, rect.width, rect.height, rect.angle};
}

Vertices corners_of(const BoxBounds& bounds) {
    const auto [left, top, right, bottom] = bounds;
    return {{left, top}, {right, top}, {right, bottom}, {left, bottom}};
}

Vertices corners_of(const RotatedRect& rect) {
    const double cos = std::cos(radians(rect.angle));
    const double sin = std::sin(radians(rect.angle));
    Vertices corners = corners_of(BoxBounds{-rect.width / 2, -rect.height / 2, rect.width / 2, rect.height / 2});
    for (Vertex& corner : corners)
        corner = {rect.center_x + corner.x * cos - corner.y * sin, rect.center_y + corner.x * sin + corner.y * cos};
    return corners;
}

/// Sutherland and Hodgman's clipping.
Vertices intersection(Vertices shape, const Vertices& other) {
    if (area_of(other) <= 0) return {};
    for (std::size_t edge = 0; edge < other.size(); ++edge) {
        const Vertices before = std::exchange(shape, {});
        for (std::size_t i = 0; i < before.size(); ++i) {
            const Vertex& a = before[i];
            const Vertex& b = before[(i + 1) % before.size()];
            const double of_a = side(other[edge], other[(edge + 1) % other.size()], a);
            const double of_b = side(other[edge], other[(edge + 1) % other.size()], b);
            if (of_a >= 0) shape.push_back(a);
            if (of_a * of_b >= 0) continue;
            const double share = of_a / (of_a - of_b);
            shape.push_back({a.x + share * (b.x - a.x), a.y + share * (b.y - a.y)});
        }
    }
    return shape;
}

double area_of(const Vertices& shape) {
    double twice = 0;
    for (std::size_t i = 2; i < shape.size(); ++i) twice += side(shape[0], shape[i - 1], shape[i]);
    return twice / 2;
}

RotatedRect rect_around(const Vertices& points, double angle) {
    const RotatedBox box = smallest_box(points, 1, 1);
    return quarter_turned({box.center_x, box.center_y, box.length, box.breadth, box.angle},
                          static_cast<int>(std::lround((angle - box.angle) / 90)));
}

RotatedRect quarter_turned(const RotatedRect& rect, int quarters) {
    RotatedRect turned = rect;
    turned.angle += 90.0 * quarters;
    if (quarters % 2 != 0) std::swap(turned.width, turned.height);
    return turned;
}

double radians(double degrees) { return degrees * std::numbers::pi / 180; }

}  // namespace sconce
