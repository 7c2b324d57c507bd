#include <algorithm>
#include <array>
#include <opencv2/imgcodecs.hpp>

#include "base/frame.hpp"
#include "image/codecs.hpp"
#include "image/container.hpp"

namespace sconce {
namespace {

/// The rows of an uncompressed bitmap.
struct Bitmap {
    explicit Bitmap(const FileView& file) {
        const std::int64_t signed_height = static_cast<std::int32_t>(file.number(22, 4));
        check_size(file.number(18, 4), static_cast<std::uint64_t>(std::abs(signed_height)), SCONCE_ERROR_IMAGE);
        width = static_cast<int>(file.number(18, 4));
        height = static_cast<int>(std::abs(signed_height));
        top_first = signed_height < 0;
        stride = (file.number(18, 4) * file.number(28, 2) + 31) / 32 * 4;
        head = file.part(0, file.number(10, 4));
        all_rows = file.part(head.size(), stride * static_cast<std::uint64_t>(height));
    }

    /// In the file's own order.
    std::string_view rows(int top, int count) const {
        return all_rows.substr(stride * static_cast<std::uint64_t>(top_first ? top : height - top - count),
                               stride * static_cast<std::uint64_t>(count));
    }

    int width, height;
    bool top_first;
    std::uint64_t stride;
    std::string_view head, all_rows;
};

/// OpenCV ignores the masks of a 32-bit BMP, and does not bring the channels of a 16-bit one to full scale.
cv::Mat decode_bit_fields(const FileView& file, std::size_t pixel_bytes, bool has_masks) {
    const Bitmap bitmap(file);
    std::array<std::uint64_t, 3> masks{0x001F, 0x03E0, 0x7C00};
    if (has_masks) masks = {file.number(62, 4), file.number(58, 4), file.number(54, 4)};
    cv::Mat_<cv::Vec3b> pixels(bitmap.height, bitmap.width);
    for (int y = 0; y < bitmap.height; ++y) {
        const FileView row(bitmap.rows(y, 1), false);
        for (int x = 0; x < bitmap.width; ++x) {
            const std::uint64_t value = row.number(static_cast<std::size_t>(x) * pixel_bytes, pixel_bytes);
            const auto channel = [&](std::uint64_t mask) {
                return static_cast<uchar>(mask == 0 ? 0 : (value & mask) * 255 / mask);
            };
            pixels(y, x) = {channel(masks[0]), channel(masks[1]), channel(masks[2])};
        }
    }
    return pixels;
}

/// OpenCV refuses a bitmap of 2^30 samples or more, so it gets a large one as several small ones.
constexpr int band_pixels = 1 << 24;

cv::Mat decode_in_bands(const Bitmap& bitmap) {
    constexpr std::size_t height_at = 22;
    if (bitmap.head.size() < height_at + 4) fail_as_damaged("its pixels start inside its header");
    cv::Mat pixels;
    for (int top = 0; top < bitmap.height; top += band_pixels / bitmap.width) {
        const int count = std::min(band_pixels / bitmap.width, bitmap.height - top);
        std::string small = cat(bitmap.head, bitmap.rows(top, count));
        const auto height = static_cast<std::uint32_t>(bitmap.top_first ? -count : count);
        for (std::size_t i = 0; i < 4; ++i) small[height_at + i] = static_cast<char>(height >> 8 * i);
        const cv::Mat band = decode_with_opencv(small, cv::IMREAD_ANYCOLOR);
        pixels.create(bitmap.height, bitmap.width, band.type());
        band.copyTo(pixels.rowRange(top, top + count));
    }
    return pixels;
}

}  // namespace

CodecOutput decode_bmp(std::string_view bytes) {
    const FileView file(bytes, false);
    // OpenCV takes any OS/2 bitmap for grey.
    if (file.number(14, 4) == 12) return {decode_with_opencv(bytes, cv::IMREAD_COLOR)};
    const std::uint64_t bits = file.number(28, 2);
    const std::uint64_t compression = file.number(30, 4);
    const bool has_masks = compression == 3;
    if (bits == 16 || (bits == 32 && has_masks)) return {decode_bit_fields(file, bits / 8, has_masks)};
    if (compression == 0) {
        const Bitmap bitmap(file);
        if (bitmap.width * bitmap.height > band_pixels) return {decode_in_bands(bitmap)};
    }
    return {decode_with_opencv(bytes, cv::IMREAD_ANYCOLOR)};
}

}  // namespace sconce
