#include "image/draw.hpp"

#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "base/overlay.hpp"
#include "execute/host_link.hpp"
#include "preprocess/reading.hpp"

namespace sconce {
namespace {

using BgrPixels = cv::Mat_<cv::Vec3b>;

cv::Vec3b bgr(const Rgb& colour) { return {colour[2], colour[1], colour[0]}; }

class OpenCvPainter final : public OverlayPainter {
public:
    explicit OpenCvPainter(const cv::Mat& picture) : OverlayPainter(picture.cols, picture.rows), picture_(picture) {}

private:
    static constexpr int font = cv::FONT_HERSHEY_SIMPLEX;
    static constexpr double font_size = 0.42;

    void draw_line(PixelPoint from, PixelPoint to, int thickness, const Rgb& colour) override {
        // OpenCV's thick lines overflow on a very long picture, so it gets only the part that the line lies in.
        const cv::Point start(from.x, from.y), end(to.x, to.y), reach(thickness + 1, thickness + 1);
        const cv::Rect line(start, end);
        const cv::Rect part = cv::Rect(line.tl() - reach, line.br() + reach) & cv::Rect({}, picture_.size());
        if (part.empty()) return;
        if (line.empty()) {
            const cv::Rect bar(line.tl() - cv::Point(thickness / 2, thickness / 2),
                               line.size() + cv::Size(thickness, thickness));
            if (!(bar & part).empty()) picture_(bar & part).setTo(bgr(colour));
            return;
        }
        cv::line(picture_(part), start - part.tl(), end - part.tl(), bgr(colour), thickness);
    }

    void draw_dot(PixelPoint center, int radius, const Rgb& colour) override {
        cv::circle(picture_, {center.x, center.y}, radius, bgr(colour), cv::FILLED);
    }

    void draw_text(const std::string& text, int scale, const PixelBox& box, const Rgb& colour) override {
        const cv::Rect area = cv::Rect(box.x, box.y, box.width, box.height) & cv::Rect({}, picture_.size());
        if (area.empty()) return;
        cv::Mat inside = picture_(area);
        inside.setTo(bgr(colour));
        cv::putText(inside, text, {margin * scale, (line_height - margin - 1) * scale}, font, font_size * scale,
                    {16, 16, 16}, scale, cv::LINE_AA);
    }

    int text_width(const std::string& text, int scale) override {
        return cv::getTextSize(text, font, font_size * scale, scale, nullptr).width;
    }

    /// The built-in font has only ASCII.
    bool can_write(std::string_view text) const override {
        return std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; });
    }

    cv::Mat picture_;
};

cv::Rect rect_of(const sconce_rect& rect) { return cv::Rect_<std::uint32_t>(rect.x, rect.y, rect.width, rect.height); }

cv::Mat view_of(const BoxMaskBlock& mask) {
    return sconce::view_of(MaskBlock{mask.bounds.width, mask.bounds.height, 1, mask.data});
}

/// Grey and BGR in 8 bits are by far the commonest, and need no arithmetic.
void show_frame(const Frame& frame, BgrPixels& picture) {
    const std::uint32_t format = frame.format->code;
    if (format != SCONCE_PIXEL_MONO8 && format != SCONCE_PIXEL_BGR8) {
        std::ranges::copy(preview(frame), picture.data);
        return;
    }
    for (int y = 0; y < picture.rows; ++y) {
        const auto* row = reinterpret_cast<const uchar*>(frame.planes[0].row(y));
        if (format == SCONCE_PIXEL_BGR8) {
            std::copy_n(row, 3 * picture.cols, picture.ptr(y));
        } else {
            std::transform(row, row + picture.cols, picture[y], cv::Vec3b::all);
        }
    }
}

template <class ColourOf>
void tint(BgrPixels picture, const cv::Mat& ids, int background, const ColourOf& colour_of) {
    for (int y = 0; y < picture.rows; ++y) {
        for (int x = 0; x < picture.cols; ++x) {
            const int id = ids.depth() == CV_8U ? ids.ptr(y)[x] : ids.ptr<std::uint16_t>(y)[x];
            if (id == background) continue;
            const cv::Vec3b colour = bgr(colour_of(id));
            for (int i = 0; i < 3; ++i) picture(y, x)[i] = tinted(picture(y, x)[i], colour[i]);
        }
    }
}

/// From clear at no heat to its strongest at the peak, or at 1 if that is higher, so that a good part stays dim.
void glow(BgrPixels& picture, const Span& map) {
    const cv::Mat_<float> heat(picture.rows, picture.cols, reinterpret_cast<float*>(front::bytes_of(map).data()));
    double peak = 0;
    cv::minMaxIdx(heat, nullptr, &peak);
    cv::Mat levels, colours;
    heat.convertTo(levels, CV_8U, 255 / std::max(peak, 1.0));
    cv::applyColorMap(levels, colours, cv::COLORMAP_INFERNO);
    constexpr int whole = 2550;
    for (std::size_t i = 0; i < 3 * picture.total(); ++i) {
        const int share = 7 * levels.data[i / 3];
        picture.data[i] =
            static_cast<uchar>((picture.data[i] * (whole - share) + colours.data[i] * share + whole / 2) / whole);
    }
}

/// A pipeline's mask is that of its last stage that has one.
std::uint32_t stage_of_mask(const ResultBlock& result) {
    std::uint32_t last = 0;
    for (std::uint32_t stage = 0; stage < result.stages.size(); ++stage) {
        if (result.stages[stage].mask) last = stage;
    }
    return last;
}

void tint_masks(BgrPixels& picture, const ResultBlock& result, const Palette& palette) {
    if (result.mask) {
        tint(picture, view_of(*result.mask), result.background,
             [&, stage = stage_of_mask(result)](int id) { return palette.of_region(stage, id); });
    }
    if (!result.boxes || !result.box_masks) return;
    for (std::size_t i = std::min(result.boxes->size(), result.box_masks->size()); i-- > 0;) {
        const BoxMaskBlock& mask = (*result.box_masks)[i];
        const Rgb colour = palette.of_box((*result.boxes)[i].stage, (*result.boxes)[i].id);
        if (mask.data.length != 0)
            tint(picture(rect_of(mask.bounds)), view_of(mask), 0, [&](int /*inside*/) { return colour; });
    }
}

std::vector<OverlayItem> overlay_items(const std::optional<std::vector<Item>>& items,
                                       const std::vector<double>& lengths_mm) {
    std::vector<OverlayItem> all;
    for (std::size_t i = 0; items && i < items->size(); ++i) {
        const Item& item = (*items)[i];
        OverlayItem& shown = all.emplace_back();
        shown.item = {
            0,          item.id,     item.score,         item.x,   item.y,           item.width, item.height, item.area,
            item.stage, item.parent, item.label.c_str(), item.row, item.parent_list, 0};
        if (const auto& box = item.rotated)
            shown.rotated = {0, 0, item.x + box->center_x, item.y + box->center_y, box->width, box->height, box->angle};
        for (const Keypoint& point : item.keypoints)
            shown.keypoints.insert(shown.keypoints.end(), {item.x + point.x, item.y + point.y, point.score});
        if (i < lengths_mm.size()) shown.length_mm = lengths_mm[i];
    }
    return all;
}

}  // namespace

cv::Mat view_of(const MaskBlock& mask) {
    return {static_cast<int>(mask.height), static_cast<int>(mask.width), mask.bytes_per_pixel == 1 ? CV_8U : CV_16U,
            front::bytes_of(mask.data).data()};
}

cv::Mat draw_box_mask(std::uint32_t width, std::uint32_t height, const BoxMaskBlock& mask) {
    cv::Mat picture = cv::Mat::zeros(rect_of({0, 0, width, height}).size(), CV_8U);
    if (mask.data.length != 0) picture(rect_of(mask.bounds)).setTo(255, view_of(mask));
    return picture;
}

void draw_overlay(const message::DrawOverlay& draw, BgrPixels picture) {
    const ResultBlock& result = draw.result;
    OverlayContent content{.palette = Palette(result.stages.size()),
                           .passed = draw.passed,
                           .anomaly_score = result.stages.empty() ? result.anomaly_score : std::nullopt,
                           .regions = overlay_items(result.regions, draw.region_lengths_mm),
                           .boxes = overlay_items(result.boxes, draw.box_lengths_mm)};
    for (const OverlayItem& found : overlay_items(result.classes, {})) content.classes.push_back(found.item);
    for (const message::BrokenRule& broken : draw.broken_rules)
        content.reasons.push_back({0, broken.rule, 0, -1, broken.name.c_str(), ""});

    show_frame(front::frame_of(draw.frame), picture);
    if (result.heat_map) glow(picture, result.heat_map->data);
    tint_masks(picture, result, content.palette);
    OpenCvPainter(picture).paint(content);
}

}  // namespace sconce
