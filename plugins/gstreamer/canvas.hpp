// Drawing on BGRx pixels.
#pragma once

#include <pango/pangocairo.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "base/palette.hpp"
#include "owned.hpp"

namespace sconce::gst {

struct Rectangle {
    double x = 0, y = 0, width = 0, height = 0;
};

/// Cairo stops at 32,767 pixels a side. On a larger picture only tint() draws.
class CairoCanvas {
public:
    CairoCanvas(std::uint8_t* pixels, int width, int height);

    /// The thickness of a thin line, which grows with the picture.
    int weight() const { return weight_; }

    /// Call this before the others.
    void tint(std::size_t x, std::size_t y, const Rgb& colour) {
        std::uint8_t* pixel = pixels_ + 4 * (y * static_cast<std::size_t>(width_) + x);
        for (std::size_t i = 0; i < colour.size(); ++i) pixel[i] = (pixel[i] * 45 + colour[2 - i] * 55) / 100;
    }

    /// Tints the inside of a polygon, given as x and y of each corner.
    void fill(const std::vector<double>& corners, const Rgb& colour);

    void frame(const Rectangle& around, int thickness, const Rgb& colour);

    /// Puts it above `subject`, or else in the first free place below. The text is never read as markup.
    void caption(const std::string& text, const Rectangle& subject, const Rgb& colour);

private:
    void use(const Rgb& colour, double opacity = 1);

    std::uint8_t* pixels_;
    int width_, height_, weight_;
    Owned<cairo_surface_t, cairo_surface_destroy> surface_;
    Owned<cairo_t, cairo_destroy> cairo_;
    std::vector<Rectangle> captions_;
};

}  // namespace sconce::gst
