#include "image/draw.hpp"

#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "base/palette.hpp"
#include "execute/host_link.hpp"
#include "image/captions.hpp"
#include "preprocess/reading.hpp"

namespace sconce {
namespace {

/// Of each list.
constexpr std::size_t most_captions = 50;

cv::Rect rect_of(const sconce_rect& rect) { return cv::Rect_<std::uint32_t>(rect.x, rect.y, rect.width, rect.height); }

cv::Mat view_of(const BoxMaskBlock& mask) {
    return sconce::view_of(MaskBlock{mask.bounds.width, mask.bounds.height, 1, mask.data});
}

template <class ColourOf>
void tint(cv::Mat_<cv::Vec3b> picture, const cv::Mat& ids, int background, const ColourOf& colour_of) {
    for (int y = 0; y < picture.rows; ++y) {
        for (int x = 0; x < picture.cols; ++x) {
            const int id = ids.depth() == CV_8U ? ids.at<std::uint8_t>(y, x) : ids.at<std::uint16_t>(y, x);
            if (id != background) picture(y, x) = picture(y, x) * 0.45 + bgr(colour_of(id)) * 0.55;
        }
    }
}

/// From clear at no heat to its strongest at the peak, or at 1 if that is higher, so that a good part stays dim.
void glow(cv::Mat_<cv::Vec3b>& picture, const Span& map) {
    const cv::Mat_<float> heat(picture.rows, picture.cols, reinterpret_cast<float*>(front::bytes_of(map).data()));
    double peak = 0;
    cv::minMaxIdx(heat, nullptr, &peak);
    cv::Mat_<uchar> levels;
    heat.convertTo(levels, CV_8U, 255 / std::max(peak, 1.0));
    cv::Mat_<cv::Vec3b> colours;
    cv::applyColorMap(levels, colours, cv::COLORMAP_INFERNO);
    for (int y = 0; y < picture.rows; ++y) {
        for (int x = 0; x < picture.cols; ++x) {
            const double share = 0.7 * levels(y, x) / 255;
            picture(y, x) = picture(y, x) * (1 - share) + colours(y, x) * share;
        }
    }
}

std::string two_decimals(double value) {
    std::array<char, 48> digits{};  // room for any float
    return {digits.data(),
            std::to_chars(digits.data(), digits.data() + digits.size(), value, std::chars_format::fixed, 2).ptr};
}

std::string text_of(const Item& item) {
    constexpr std::size_t most_letters = 60;
    const bool ascii =
        std::all_of(item.label.begin(), item.label.end(), [](char letter) { return letter >= ' ' && letter <= '~'; });
    return cat(ascii && item.label != cat(item.id) ? item.label.substr(0, most_letters) : cat("class ", item.id), ' ',
               two_decimals(item.score));
}

cv::Rect box_around(const Item& region, int gap) {
    return widened(cv::Rect2d(region.x, region.y, region.width, region.height), gap);
}

template <class T>
std::span<const T> first(const std::optional<std::vector<T>>& items, std::size_t most) {
    return items ? std::span(*items).first(std::min(items->size(), most)) : std::span<const T>();
}

/// The frame gets its best five classes. A box or region gets its label, and its best class from each later stage.
std::vector<Caption> captions_of(const ResultBlock& result, const Palette& palette, int region_gap) {
    std::vector<Caption> captions(1);
    if (result.anomaly_score && result.stages.empty())
        captions[0].lines.push_back({"anomaly score " + two_decimals(*result.anomaly_score), Palette::neutral});
    const std::span<const Item> regions = first(result.regions, most_captions);
    const std::span<const Item> boxes = first(result.boxes, most_captions);
    for (const Item& region : regions)
        captions.push_back(
            {box_around(region, region_gap), {{text_of(region), palette.of_region(region.stage, region.id)}}});
    for (const Item& box : boxes)
        captions.push_back({box_around(box, 0), {{text_of(box), palette.of_box(box.stage, box.id)}}});

    int place = 0;
    const Item* last = nullptr;
    for (const Item& found : first(result.classes, SIZE_MAX)) {
        place = last != nullptr && last->stage == found.stage && last->parent == found.parent ? place + 1 : 0;
        last = &found;
        const Caption::Line line{text_of(found), palette.of_class(found.stage, found.id)};
        const auto parent = static_cast<std::size_t>(found.parent);
        const bool of_box = found.parent_list == SCONCE_LIST_BOXES;
        if (found.parent < 0) {
            if (place < 5) captions[0].lines.push_back(line);
        } else if (place == 0 && parent < (of_box ? boxes : regions).size()) {
            captions[1 + (of_box ? regions.size() : 0) + parent].lines.push_back(line);
        }
    }
    return captions;
}

/// A pipeline's mask is that of its last stage that has one.
std::uint32_t stage_of_mask(const ResultBlock& result) {
    std::uint32_t last = 0;
    for (std::uint32_t stage = 0; stage < result.stages.size(); ++stage) {
        if (result.stages[stage].mask) last = stage;
    }
    return last;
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

cv::Mat draw_overlay(const Frame& frame, const ResultBlock& result) {
    cv::Mat_<cv::Vec3b> picture(static_cast<int>(result.height), static_cast<int>(result.width));
    std::ranges::copy(preview(frame), picture.data);
    if (result.heat_map) glow(picture, result.heat_map->data);
    const Palette palette(result.stages.size());
    if (result.mask) {
        tint(picture, view_of(*result.mask), result.background,
             [&, stage = stage_of_mask(result)](int id) { return palette.of_region(stage, id); });
    }
    const std::span<const Item> boxes = first(result.boxes, SIZE_MAX);
    const std::span<const BoxMaskBlock> masks = first(result.box_masks, boxes.size());
    for (std::size_t i = masks.size(); i-- > 0;) {
        if (masks[i].data.length == 0) continue;
        tint(picture(rect_of(masks[i].bounds)), view_of(masks[i]), 0,
             [&](int /*inside*/) { return palette.of_box(boxes[i].stage, boxes[i].id); });
    }
    const int weight = line_weight(picture.size());
    const int gap = 3 * weight;
    for (const Item& region : first(result.regions, SIZE_MAX))
        cv::rectangle(picture, box_around(region, gap), bgr(palette.of_region(region.stage, region.id)), weight);
    for (const Item& box : boxes)
        cv::rectangle(picture, box_around(box, 0), bgr(palette.of_box(box.stage, box.id)), 2 * weight);
    draw_captions(picture, captions_of(result, palette, gap));
    return picture;
}

}  // namespace sconce
