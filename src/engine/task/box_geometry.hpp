// Upright and rotated boxes in the frame's pixels.
#pragma once

#include <vector>

#include "protocol/result_block.hpp"

namespace sconce {

struct BoxBounds {
    double left = 0, top = 0, right = 0, bottom = 0;

    double area() const;
    BoxBounds operator&(const BoxBounds& other) const;
    BoxBounds operator|(const BoxBounds& other) const;
    void fields(auto& io) { io(left, top, right, bottom); }
};

/// The corners of a convex shape, clockwise.
using Vertices = std::vector<Vertex>;

BoxBounds bounds_of(const sconce_rect& rect);
BoxBounds bounds_of(const Item& box);

/// Around the corners, and moved or cut to lie within `limit`.
BoxBounds bounds_of(const Vertices& corners, const BoxBounds& limit);

/// Its rotated box and its key points stay where they are in the frame.
void set_bounds(Item& box, const BoxBounds& bounds);

/// With its centre counted from the frame's top left, as in all the functions here. An upright box has the angle 0.
RotatedRect rect_of(const Item& box);

/// Also sets the box's bounds, within `limit`.
void set_rotated(Item& box, const RotatedRect& rect, const BoxBounds& limit);

Vertices corners_of(const BoxBounds& bounds);
Vertices corners_of(const RotatedRect& rect);
Vertices intersection(Vertices shape, const Vertices& other);
double area_of(const Vertices& shape);

/// The smallest around any points. Of its four angles, it has the nearest to `angle`.
RotatedRect rect_around(const Vertices& points, double angle);

/// The same rectangle, with so many quarter turns added to its angle.
RotatedRect quarter_turned(const RotatedRect& rect, int quarters);

double radians(double degrees);

}  // namespace sconce
