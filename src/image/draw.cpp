#include <algorithm>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "base/error.hpp"
#include "image/image.hpp"

namespace sconce {
namespace {

constexpr std::size_t most_captions = 50;

cv::Vec3b colour_of(int id) {
    // Blue, green, red. The first few stay apart for the commonest kinds of colour blindness.
    static const std::array<cv::Vec3b, 8> palette{{{200, 200, 200},
                                                   {20, 110, 255},
                                                   {255, 190, 50},
                                                   {60, 230, 245},
                                                   {210, 110, 240},
                                                   {130, 210, 40},
                                                   {255, 130, 140},
                                                   {150, 190, 255}}};
    return palette[id == 0 ? 0 : 1 + static_cast<std::size_t>(id - 1) % (palette.size() - 1)];
}

cv::Mat view_of(const MaskBlock& mask, std::span<const std::byte> ids) {
    return {static_cast<int>(mask.height), static_cast<int>(mask.width), mask.bytes_per_pixel == 1 ? CV_8U : CV_16U,
            const_cast<std::byte*>(ids.data())};
}

cv::Rect rect_of(const sconce_rect& rect) { return cv::Rect_<std::uint32_t>(rect.x, rect.y, rect.width, rect.height); }

cv::Mat view_of(const sconce_rect& bounds, std::span<const std::byte> inside) {
    return view_of(MaskBlock{bounds.width, bounds.height, 1, {}}, inside);
}

/// With `shift`, each id takes the colour of a later one.
void tint(cv::Mat_<cv::Vec3b> picture, const cv::Mat& ids, int background, int shift = 0) {
    for (int y = 0; y < picture.rows; ++y) {
        for (int x = 0; x < picture.cols; ++x) {
            const int id = ids.depth() == CV_8U ? ids.at<std::uint8_t>(y, x) : ids.at<std::uint16_t>(y, x);
            if (id != background) picture(y, x) = picture(y, x) * 0.45 + colour_of(id + shift) * 0.55;
        }
    }
}

/// From clear at no heat to its strongest at the peak, or at 1 if that is higher, so that a good part stays dim.
void glow(cv::Mat_<cv::Vec3b>& picture, std::span<const std::byte> bytes) {
    const cv::Mat_<float> heat(picture.rows, picture.cols,
                               reinterpret_cast<float*>(const_cast<std::byte*>(bytes.data())));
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

/// Draws captions that stay inside the picture and, where they can, clear of each other.
class Captions {
public:
    explicit Captions(cv::Mat& picture)
        : picture_(picture), weight_(std::clamp(std::min(picture.cols, picture.rows) / 500, 1, 8)) {}

    int weight() const { return weight_; }

    /// Puts it above `subject`, or else in the first free place below.
    void add(const Item& item, const cv::Rect& subject, const cv::Vec3b& colour) {
        // The built-in font has only ASCII.
        const bool ascii = std::all_of(item.label.begin(), item.label.end(),
                                       [](char letter) { return letter >= ' ' && letter <= '~'; });
        const std::string text = cat(ascii && item.label != cat(item.id) ? item.label : cat("class ", item.id), ' ',
                                     two_decimals(item.score));
        const double scale = 0.42 * weight_;
        const int margin = 3 * weight_;
        const cv::Size size = cv::getTextSize(text, font, scale, weight_, nullptr) + cv::Size(2 * margin, 2 * margin);

        cv::Rect box({std::max(0, std::min(subject.x, picture_.cols - size.width)), subject.y - size.height}, size);
        const auto is_taken = [&](const cv::Rect& other) { return !(box & other).empty(); };
        for (int below = subject.br().y; (box.y < 0 || std::any_of(taken_.begin(), taken_.end(), is_taken));
             below += size.height) {
            box.y = below;
        }
        box.y = std::max(0, std::min(box.y, picture_.rows - size.height));
        taken_.push_back(box);
        cv::rectangle(picture_, box, colour, cv::FILLED);
        cv::putText(picture_, text, {box.x + margin, box.br().y - margin - weight_}, font, scale, {0, 0, 0}, weight_,
                    cv::LINE_AA);
    }

private:
    static constexpr int font = cv::FONT_HERSHEY_SIMPLEX;

    cv::Mat& picture_;
    int weight_;
    std::vector<cv::Rect> taken_;
};

cv::Rect box_around(const Item& region, int gap) {
    const cv::Rect bounds(cv::Rect2d(region.x, region.y, region.width, region.height));
    return bounds - cv::Point(gap, gap) + cv::Size(2 * gap, 2 * gap);
}

template <class T>
std::span<const T> first(const std::optional<std::vector<T>>& items, std::size_t most) {
    return items ? std::span(*items).first(std::min(items->size(), most)) : std::span<const T>();
}

/// The frame's best five, and the best of each box or region that a later stage has classified.
void caption_classes(const ResultBlock& result, Captions& captions) {
    std::size_t drawn = 0;
    int place = 0;
    const Item* last = nullptr;
    for (const Item& found : first(result.classes, SIZE_MAX)) {
        place = last != nullptr && last->stage == found.stage && last->parent == found.parent ? place + 1 : 0;
        last = &found;
        if (place >= (found.parent < 0 ? 5 : 1) || drawn++ >= most_captions) continue;
        const auto& parents = found.parent_list == SCONCE_LIST_BOXES ? result.boxes : result.regions;
        const cv::Rect subject =
            found.parent < 0 ? cv::Rect() : box_around(parents.value().at(static_cast<std::size_t>(found.parent)), 0);
        captions.add(found, subject, {255, 255, 255});
    }
}

Png encode(const cv::Mat& picture) {
    Png png;
    if (!cv::imencode(".png", picture, png))
        fail(SCONCE_ERROR_IMAGE, "a ", picture.cols, " x ", picture.rows, " picture cannot be written as PNG");
    return png;
}

}  // namespace

Png encode_mask(const MaskBlock& mask, std::span<const std::byte> ids) { return encode(view_of(mask, ids)); }

Png encode_box_mask(std::uint32_t width, std::uint32_t height, const sconce_rect& bounds,
                    std::span<const std::byte> inside) {
    cv::Mat picture = cv::Mat::zeros(rect_of({0, 0, width, height}).size(), CV_8U);
    if (!inside.empty()) picture(rect_of(bounds)).setTo(255, view_of(bounds, inside));
    return encode(picture);
}

Png encode_overlay(std::span<std::uint8_t> bgr, const ResultBlock& result, const BytesOf& bytes_of) {
    cv::Mat_<cv::Vec3b> picture(static_cast<int>(result.height), static_cast<int>(result.width),
                                reinterpret_cast<cv::Vec3b*>(bgr.data()));
    if (result.heat_map) glow(picture, bytes_of(result.heat_map->data));
    if (result.mask) tint(picture, view_of(*result.mask, bytes_of(result.mask->data)), result.background);
    // A detector has no background, so its class 0 takes the first bright colour.
    const std::span<const Item> boxes = first(result.boxes, SIZE_MAX);
    const std::span<const BoxMaskBlock> masks = first(result.box_masks, boxes.size());
    for (std::size_t i = masks.size(); i-- > 0;) {
        if (masks[i].data.length > 0)
            tint(picture(rect_of(masks[i].bounds)), view_of(masks[i].bounds, bytes_of(masks[i].data)), 0, boxes[i].id);
    }
    Captions captions(picture);
    if (result.anomaly_score)
        captions.add({.label = "anomaly score", .score = *result.anomaly_score}, {}, {255, 255, 255});
    const int gap = 3 * captions.weight();
    for (const Item& region : first(result.regions, SIZE_MAX)) {
        cv::rectangle(picture, box_around(region, gap), colour_of(region.id), captions.weight());
    }
    for (const Item& box : boxes)
        cv::rectangle(picture, box_around(box, 0), colour_of(box.id + 1), 2 * captions.weight());
    for (const Item& region : first(result.regions, most_captions))
        captions.add(region, box_around(region, gap), colour_of(region.id));
    for (const Item& box : first(result.boxes, most_captions))
        captions.add(box, box_around(box, 0), colour_of(box.id + 1));
    caption_classes(result, captions);
    return encode(picture);
}

}  // namespace sconce
