#include "painter.hpp"

#include <numbers>

namespace sconce::gst {

CairoPainter::CairoPainter(std::uint8_t* pixels, int width, int height)
    : OverlayPainter(width, height),
      pixels_(pixels),
      stride_(std::size_t{4} * width),
      surface_(cairo_image_surface_create_for_data(pixels, CAIRO_FORMAT_RGB24, width, height, 4 * width)),
      cairo_(cairo_create(surface_.get())) {
    cairo_set_line_cap(cairo_.get(), CAIRO_LINE_CAP_SQUARE);
}

void CairoPainter::use(const Rgb& colour, double opacity) {
    cairo_set_source_rgba(cairo_.get(), colour[0] / 255.0, colour[1] / 255.0, colour[2] / 255.0, opacity);
}

void CairoPainter::fill(const std::vector<double>& corners, const Rgb& colour) {
    use(colour, 0.55);
    for (std::size_t i = 0; i + 1 < corners.size(); i += 2) cairo_line_to(cairo_.get(), corners[i], corners[i + 1]);
    cairo_fill(cairo_.get());
}

void CairoPainter::draw_line(PixelPoint from, PixelPoint to, int thickness, const Rgb& colour) {
    const double to_whole_pixels = thickness % 2 / 2.0;
    use(colour);
    cairo_set_line_width(cairo_.get(), thickness);
    cairo_move_to(cairo_.get(), from.x + to_whole_pixels, from.y + to_whole_pixels);
    cairo_line_to(cairo_.get(), to.x + to_whole_pixels, to.y + to_whole_pixels);
    cairo_stroke(cairo_.get());
}

void CairoPainter::draw_dot(PixelPoint center, int radius, const Rgb& colour) {
    use(colour);
    cairo_arc(cairo_.get(), center.x + 0.5, center.y + 0.5, radius + 0.5, 0, 2 * std::numbers::pi);
    cairo_fill(cairo_.get());
}

CairoPainter::TextLayout CairoPainter::lay_out(const std::string& text, int scale) {
    if (cairo_status(cairo_.get()) != CAIRO_STATUS_SUCCESS) return nullptr;
    TextLayout layout(pango_cairo_create_layout(cairo_.get()));
    const Owned<PangoFontDescription, pango_font_description_free> font(pango_font_description_from_string("Sans"));
    pango_font_description_set_absolute_size(font.get(), 12 * scale * PANGO_SCALE);
    pango_layout_set_font_description(layout.get(), font.get());
    pango_layout_set_text(layout.get(), Owned<gchar, g_free>(g_utf8_make_valid(text.c_str(), -1)).get(), -1);
    return layout;
}

int CairoPainter::text_width(const std::string& text, int scale) {
    int width = 0;
    if (const TextLayout layout = lay_out(text, scale)) pango_layout_get_pixel_size(layout.get(), &width, nullptr);
    return width;
}

void CairoPainter::draw_text(const std::string& text, int scale, const PixelBox& box, const Rgb& colour) {
    const TextLayout layout = lay_out(text, scale);
    if (!layout) return;
    use(colour);
    cairo_rectangle(cairo_.get(), box.x, box.y, box.width, box.height);
    cairo_fill(cairo_.get());
    use({});
    const int baseline = (line_height - margin - 1) * scale;
    cairo_move_to(cairo_.get(), box.x + margin * scale, box.y + baseline);
    pango_cairo_show_layout_line(cairo_.get(), pango_layout_get_line_readonly(layout.get(), 0));
    cairo_new_path(cairo_.get());
}

}  // namespace sconce::gst
