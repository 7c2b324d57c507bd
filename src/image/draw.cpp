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

cv::Mat_<cv::Vec3b> to_bgr(const Frame& frame) {
    const PixelFormat& format = *frame.format;
    cv::Mat_<cv::Vec3b> picture(static_cast<int>(frame.height), static_cast<int>(frame.width));
    for (int y = 0; y < picture.rows; ++y) {
        const auto* pixel = reinterpret_cast<const uchar*>(frame.pixels.row(y));
        for (int x = 0; x < picture.cols; ++x, pixel += format.bytes) {
            picture(y, x) = {pixel[format.blue], pixel[format.green], pixel[format.red]};
        }
    }
    return picture;
}

void tint(cv::Mat_<cv::Vec3b>& picture, const cv::Mat& ids, int background) {
    for (int y = 0; y < picture.rows; ++y) {
        for (int x = 0; x < picture.cols; ++x) {
            const int id = ids.depth() == CV_8U ? ids.at<std::uint8_t>(y, x) : ids.at<std::uint16_t>(y, x);
            if (id != background) picture(y, x) = picture(y, x) * 0.45 + colour_of(id) * 0.55;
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

Png encode(const cv::Mat& picture) {
    Png png;
    if (!cv::imencode(".png", picture, png))
        fail(SCONCE_ERROR_IMAGE, "a ", picture.cols, " x ", picture.rows, " picture cannot be written as PNG");
    return png;
}

}  // namespace

Png encode_mask(const MaskBlock& mask, std::span<const std::byte> ids) { return encode(view_of(mask, ids)); }

Png encode_overlay(const Frame& frame, const ResultBlock& result, std::span<const std::byte> ids) {
    cv::Mat_<cv::Vec3b> picture = to_bgr(frame);
    if (result.mask) tint(picture, view_of(*result.mask, ids), result.background);
    Captions captions(picture);
    const int gap = 3 * captions.weight();
    for (const Item& region : first(result.regions, SIZE_MAX)) {
        cv::rectangle(picture, box_around(region, gap), colour_of(region.id), captions.weight());
    }
    for (const Item& region : first(result.regions, most_captions))
        captions.add(region, box_around(region, gap), colour_of(region.id));
    for (const Item& found : first(result.classes, 5)) captions.add(found, {}, {255, 255, 255});
    return encode(picture);
}

}  // namespace sconce
