#include <bit>
#include <climits>
#include <opencv2/core.hpp>
#include <opencv2/imgcodecs.hpp>

#include "image/container.hpp"
#include "image/image.hpp"

namespace sconce {
namespace {

cv::Mat decode_with_opencv(std::string_view file, int flags = cv::IMREAD_ANYCOLOR | cv::IMREAD_ANYDEPTH) {
    if (file.size() > INT_MAX)
        fail(SCONCE_ERROR_IMAGE, "the file holds ", size_text(file.size()), ", above the limit of 2 GB");
    try {
        const cv::Mat bytes(1, static_cast<int>(file.size()), CV_8U, const_cast<char*>(file.data()));
        cv::Mat pixels = cv::imdecode(bytes, flags | cv::IMREAD_IGNORE_ORIENTATION);
        if (pixels.empty()) fail(SCONCE_ERROR_IMAGE, "the image is damaged or cut off");
        return pixels;
    } catch (const cv::Exception& error) {
        if (error.code == cv::Error::StsNoMem) throw std::bad_alloc();
        const bool too_large = error.err.find("CV_IO_MAX_IMAGE") != std::string::npos;
        fail(SCONCE_ERROR_IMAGE,
             too_large ? cat("the image is above the limit of ", max_side, " pixels a side and ", max_pixels, " in all")
                       : "the image is damaged: " + error.err);
    }
}

/// OpenCV ignores the masks of a 32-bit BMP, and does not bring the channels of a 16-bit one to full scale.
cv::Mat decode_bit_fields(const FileView& file, std::size_t pixel_bytes, bool has_masks) {
    const auto width = static_cast<std::uint32_t>(file.number(18, 4));
    const std::int64_t signed_height = static_cast<std::int32_t>(file.number(22, 4));
    const auto height = static_cast<std::uint64_t>(std::abs(signed_height));
    check_size(width, height, SCONCE_ERROR_IMAGE);
    const std::uint64_t stride = (width * pixel_bytes + 3) / 4 * 4;
    const FileView rows(file.part(file.number(10, 4), stride * height), false);

    std::array<std::uint64_t, 3> masks{0x001F, 0x03E0, 0x7C00};
    if (has_masks) masks = {file.number(62, 4), file.number(58, 4), file.number(54, 4)};
    cv::Mat_<cv::Vec3b> pixels(static_cast<int>(height), static_cast<int>(width));
    for (std::uint64_t y = 0; y < height; ++y) {
        cv::Vec3b* row = pixels[static_cast<int>(signed_height < 0 ? y : height - 1 - y)];
        for (std::uint64_t x = 0; x < width; ++x) {
            const std::uint64_t value = rows.number(y * stride + x * pixel_bytes, pixel_bytes);
            const auto channel = [&](std::uint64_t mask) {
                return static_cast<uchar>(mask == 0 ? 0 : (value & mask) * 255 / mask);
            };
            row[x] = {channel(masks[0]), channel(masks[1]), channel(masks[2])};
        }
    }
    return pixels;
}

cv::Mat decode_bmp(std::string_view bytes) {
    const FileView file(bytes, false);
    // OpenCV takes any OS/2 bitmap for grey.
    if (file.number(14, 4) == 12) return decode_with_opencv(bytes, cv::IMREAD_COLOR);
    const std::uint64_t bits = file.number(28, 2);
    const bool has_masks = file.number(30, 4) == 3;
    if (bits == 16 || (bits == 32 && has_masks)) return decode_bit_fields(file, bits / 8, has_masks);
    return decode_with_opencv(bytes, cv::IMREAD_ANYCOLOR);
}

/// OpenCV does not scale a binary PNM by its largest value, and rounds a text one down.
cv::Mat decode_pnm(std::string_view bytes) {
    // The largest value is the third number, and a bitmap has none.
    int largest = 255;
    std::size_t begin = 2;
    std::size_t end = 2;
    for (int number = 0; number < 3 && bytes[1] != '1' && bytes[1] != '4'; ++number) {
        begin = bytes.find_first_of("#0123456789", end);
        while (begin < bytes.size() && bytes[begin] == '#') {
            begin = bytes.find_first_of("#0123456789", bytes.find_first_of("\r\n", begin));
        }
        if (begin >= bytes.size()) fail(SCONCE_ERROR_IMAGE, "the image is cut off in its header");
        end = std::from_chars(&bytes[begin], bytes.data() + bytes.size(), largest).ptr - bytes.data();
    }
    if (largest == 0 || largest >= 255) return decode_with_opencv(bytes);

    cv::Mat pixels = decode_with_opencv(cat(bytes.substr(0, begin), "255", bytes.substr(end)));
    cv::Mat_<uchar> scaled(1, 256);
    for (int level = 0; level < 256; ++level) scaled(level) = cv::saturate_cast<uchar>(1.0 * level / largest * 255);
    cv::LUT(pixels, scaled, pixels);
    return pixels;
}

cv::Mat decode_as(Container::Format format, std::string_view bytes) {
    if (format == Container::Format::bmp) return decode_bmp(bytes);
    if (format == Container::Format::pnm) return decode_pnm(bytes);
    return decode_with_opencv(bytes);
}

cv::Mat turn(cv::Mat pixels, int orientation) {
    if (orientation >= 5) pixels = pixels.t();
    constexpr int no_flip = 2;
    // cv::flip's codes: left to right, both ways, top to bottom.
    const int flip = std::array{no_flip, 1, -1, 0}[static_cast<std::size_t>(orientation - 1) % 4];
    if (flip != no_flip) cv::flip(pixels, pixels, flip);
    return pixels;
}

}  // namespace

Image decode_image(std::span<const std::byte> file, bool orient) {
    std::string_view bytes(reinterpret_cast<const char*>(file.data()), file.size());
    const Container container = read_container(bytes);
    std::string edited;
    if (!container.bytes_to_reset.empty()) {
        edited = bytes;
        for (const std::uint64_t at : container.bytes_to_reset) edited[at] = 1;
        bytes = edited;
    }
    const cv::Mat stored = decode_as(container.format, bytes);
    if (stored.depth() != CV_8U) {
        fail(SCONCE_ERROR_UNSUPPORTED, "the image has ", 8 * stored.elemSize1(),
             " bits a channel, and only 8 are supported. Scale it as it was scaled for training");
    }
    const auto pixels = std::make_shared<cv::Mat>(turn(stored, orient ? container.orientation : 1));
    sconce_frame frame{};
    frame.pixel_format = pixels->channels() == 1 ? SCONCE_PIXEL_MONO8 : SCONCE_PIXEL_BGR8;
    frame.width = static_cast<std::uint32_t>(pixels->cols);
    frame.height = static_cast<std::uint32_t>(pixels->rows);
    frame.planes[0] = {pixels->data, pixels->step[0] * frame.height, static_cast<std::int64_t>(pixels->step[0])};
    return {check_frame(frame), pixels};
}

std::string opencv_version() { return cv::getVersionString(); }

}  // namespace sconce
