// Measuring a region by its contour.
#pragma once

#include <cstdint>
#include <span>

namespace sconce {

/// A corner between pixels.
struct Corner {
    std::int32_t x = 0, y = 0;
    void fields(auto& io) { io(x, y); }
};

struct Vertex {
    double x = 0, y = 0;
    void fields(auto& io) { io(x, y); }
};

struct RotatedBox {
    double center_x = 0, center_y = 0, length = 0, breadth = 0;
    double angle = 0;  ///< Of the long side, in degrees above -90 and up to 90.
};

/// The box of least area around the corners, once they are scaled by a pixel's width and height.
RotatedBox smallest_box(std::span<const Corner> contour, double pixel_width = 1, double pixel_height = 1);
RotatedBox smallest_box(std::span<const Vertex> corners, double pixel_width, double pixel_height);

}  // namespace sconce
