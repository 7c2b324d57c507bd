#include "canvas.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace sconce::gst {

CairoCanvas::CairoCanvas(std::uint8_t* pixels, int width, int height)
    : pixels_(pixels),
      width_(width),
      height_(height),
      weight_(std::clamp(std::min(width, height) / 500, 1, 8)),
      surface_(cairo_image_surface_create_for_data(pixels, CAIRO_FORMAT_RGB24, width, height, 4 * width)),
      cairo_(cairo_create(surface_.get())) {}

void CairoCanvas::use(const Rgb& colour, double opacity) {
    cairo_set_source_rgba(cairo_.get(), colour[0] / 255.0, colour[1] / 255.0, colour[2] / 255.0, opacity);
}

void CairoCanvas::fill(const std::vector<double>& corners, const Rgb& colour) {
    use(colour, 0.55);
    for (std::size_t i = 0; i + 1 < corners.size(); i += 2) cairo_line_to(cairo_.get(), corners[i], corners[i + 1]);
    cairo_fill(cairo_.get());
}

void CairoCanvas::frame(const Rectangle& around, int thickness, const Rgb& colour) {
    use(colour);
    cairo_set_line_width(cairo_.get(), thickness);
    cairo_rectangle(cairo_.get(), std::round(around.x) - thickness / 2.0, std::round(around.y) - thickness / 2.0,
                    std::round(around.width) + thickness, std::round(around.height) + thickness);
    cairo_stroke(cairo_.get());
}

void CairoCanvas::caption(const std::string& text, const Rectangle& subject, const Rgb& colour) {
    if (cairo_status(cairo_.get()) != CAIRO_STATUS_SUCCESS) return;
    const int margin = 2 * weight_;
    const Owned<PangoLayout, g_object_unref> layout(pango_cairo_create_layout(cairo_.get()));
    const Owned<PangoFontDescription, pango_font_description_free> font(pango_font_description_from_string("Sans"));
    pango_font_description_set_absolute_size(font.get(), 12 * weight_ * PANGO_SCALE);
    pango_layout_set_font_description(layout.get(), font.get());
    pango_layout_set_width(layout.get(), std::max(width_ - 2 * margin, 1) * PANGO_SCALE);
    pango_layout_set_ellipsize(layout.get(), PANGO_ELLIPSIZE_END);
    pango_layout_set_text(layout.get(), Owned<gchar, g_free>(g_utf8_make_valid(text.c_str(), -1)).get(), -1);
    int text_width = 0, text_height = 0;
    pango_layout_get_pixel_size(layout.get(), &text_width, &text_height);

    Rectangle box{0, 0, text_width + 2.0 * margin, text_height + 1.0 * margin};
    box.x = std::max(0.0, std::min(std::round(subject.x), width_ - box.width));
    box.y = std::round(subject.y) - box.height;
    const auto is_in_the_way = [&](const Rectangle& other) {
        return box.x < other.x + other.width && other.x < box.x + box.width && box.y < other.y + other.height &&
               other.y < box.y + box.height;
    };
    double below = std::round(subject.y + subject.height);
    while (box.y < 0 || std::ranges::any_of(captions_, is_in_the_way)) box.y = std::exchange(below, below + box.height);
    box.y = std::max(0.0, std::min(box.y, height_ - box.height));
    captions_.push_back(box);

    use(colour);
    cairo_rectangle(cairo_.get(), box.x, box.y, box.width, box.height);
    cairo_fill(cairo_.get());
    use({0, 0, 0});
    cairo_move_to(cairo_.get(), box.x + margin, box.y + weight_);
    pango_cairo_show_layout(cairo_.get(), layout.get());
    cairo_new_path(cairo_.get());
}

}  // namespace sconce::gst
