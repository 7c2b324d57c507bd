// Drawing on BGRx pixels.
#pragma once

#include <pango/pangocairo.h>

#include "base/overlay.hpp"
#include "owned.hpp"

namespace sconce::gst {

/// Pango writes any script. Cairo stops at 32,767 pixels a side, and on a larger picture only tint() draws.
class CairoPainter final : public OverlayPainter {
public:
    CairoPainter(std::uint8_t* pixels, int width, int height);

    /// Call this before the others.
    void tint(std::size_t x, std::size_t y, const Rgb& colour) {
        std::uint8_t* pixel = pixels_ + y * stride_ + 4 * x;
        for (std::size_t i = 0; i < colour.size(); ++i) pixel[i] = tinted(pixel[i], colour[2 - i]);
    }

    /// Tints the inside of a polygon, given as x and y of each corner.
    void fill(const std::vector<double>& corners, const Rgb& colour);

private:
    using TextLayout = Owned<PangoLayout, g_object_unref>;

    void draw_line(PixelPoint from, PixelPoint to, int thickness, const Rgb& colour) override;
    void draw_dot(PixelPoint center, int radius, const Rgb& colour) override;
    void draw_text(const std::string& text, int scale, const PixelBox& box, const Rgb& colour) override;
    int text_width(const std::string& text, int scale) override;

    /// Null if Cairo cannot draw on this picture. The text is never read as markup.
    TextLayout lay_out(const std::string& text, int scale);
    void use(const Rgb& colour, double opacity = 1);

    std::uint8_t* pixels_;
    std::size_t stride_;
    Owned<cairo_surface_t, cairo_surface_destroy> surface_;
    Owned<cairo_t, cairo_destroy> cairo_;
};

}  // namespace sconce::gst
