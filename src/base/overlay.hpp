// The outlines, key points, labels and verdict of an overlay. The engine and the GStreamer element each bring a
// painter.
#pragma once

#include <sconce/sconce.h>

#include <string>

#include "base/caption_layout.hpp"
#include "base/palette.hpp"

namespace sconce {

/// A box or a region, in the frame's pixels.
struct OverlayItem {
    sconce_item item{};
    std::optional<sconce_rotated_box> rotated;
    std::vector<double> keypoints;  ///< x, y and score of each.
    double length_mm = 0;           ///< Zero: not known.
};

struct OverlayContent {
    Palette palette{1};
    std::optional<bool> passed;
    std::vector<sconce_reason> reasons;
    std::optional<double> anomaly_score;
    std::vector<OverlayItem> regions, boxes;
    std::vector<sconce_item> classes;
    int classes_of_the_frame = 5;  ///< How many of each stage's are shown.
};

/// Blends a mask's colour into one level of a pixel.
inline std::uint8_t tinted(std::uint8_t level, std::uint8_t colour) {
    return static_cast<std::uint8_t>((level * 45 + colour * 55 + 50) / 100);
}

/// Whatever reaches outside the picture is cut off.
class OverlayPainter {
public:
    OverlayPainter(int width, int height) : width_(width), height_(height) {}
    virtual ~OverlayPainter() = default;
    OverlayPainter(const OverlayPainter&) = delete;
    OverlayPainter& operator=(const OverlayPainter&) = delete;

    /// Call it once the masks have been tinted.
    void paint(const OverlayContent& content);

protected:
    /// A line of text is this high at a scale of 1, with its margins.
    static constexpr int line_height = 16, margin = 3;

    virtual void draw_line(PixelPoint from, PixelPoint to, int thickness, const Rgb& colour) = 0;
    virtual void draw_dot(PixelPoint center, int radius, const Rgb& colour) = 0;

    /// Dark letters on a box of that colour.
    virtual void draw_text(const std::string& text, int scale, const PixelBox& box, const Rgb& colour) = 0;
    virtual int text_width(const std::string& text, int scale) = 0;
    virtual bool can_write(std::string_view /*text*/) const { return true; }

private:
    struct CaptionLine {
        std::string text;
        Rgb colour;
        int scale = 1;
    };

    struct Caption {
        std::optional<PixelBox> subject;
        std::vector<CaptionLine> lines;
    };

    std::string text_of(const sconce_item& item, double length_mm = 0) const;
    Caption summary_of(const OverlayContent& content) const;

    /// Returns what its label is to touch.
    PixelBox draw_item(const OverlayItem& found, bool is_box, const Rgb& colour);
    void draw_captions(const std::vector<Caption>& captions);

    int width_, height_;
    int weight_ = std::clamp(std::min(width_, height_) / 500, 1, 8);  ///< Of a thin line.
};

}  // namespace sconce
