#include <bit>
#include <opencv2/core.hpp>
#include <opencv2/imgcodecs.hpp>

#include "image/container.hpp"
#include "image/image.hpp"
#include "image/jpeg.hpp"

namespace sconce {
namespace {

cv::Mat decode_with_opencv(std::string_view file, int flags = cv::IMREAD_ANYCOLOR | cv::IMREAD_ANYDEPTH) {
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

cv::Mat join_tiles(const Container::PlainTiles& plain) {
    const bool grey = plain.samples < 3;
    const std::vector<int> from_to = grey ? std::vector{0, 0} : std::vector{0, 2, 1, 1, 2, 0};
    cv::Mat pixels(plain.height, plain.width, grey ? CV_8UC1 : CV_8UC3);
    auto next = plain.tiles.begin();
    for (int y = 0; y < plain.height; y += plain.tile_height) {
        for (int x = 0; x < plain.width; x += plain.tile_width, ++next) {
            const cv::Mat tile(plain.tile_height, plain.tile_width, CV_8UC(plain.samples),
                               const_cast<char*>(next->data()));
            cv::Mat place = pixels(cv::Rect({x, y}, tile.size()) & cv::Rect({}, pixels.size()));
            cv::mixChannels(tile(cv::Rect({}, place.size())), place, from_to);
        }
    }
    return pixels;
}

struct Stored {
    cv::Mat pixels;
    std::uint32_t significant_bits = 0;  ///< Where the file says.
};

/// OpenCV does not scale a binary PNM by its largest value, and rounds a text one down.
Stored decode_pnm(std::string_view bytes) {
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
    if (largest == 0 || largest == 255 || largest >= 65535) return {decode_with_opencv(bytes)};

    const int white = largest < 255 ? 255 : 65535;
    cv::Mat pixels = decode_with_opencv(cat(bytes.substr(0, begin), white, bytes.substr(end)));
    const auto levels = static_cast<std::uint32_t>(largest) + 1;
    if (largest > 255 && std::has_single_bit(levels))
        return {pixels, static_cast<std::uint32_t>(std::countr_zero(levels))};
    const auto scale = [&]<class T>(cv::Mat_<T> samples) {
        for (T& level : samples) level = cv::saturate_cast<T>(1.0 * level / largest * white);
    };
    if (largest < 255) {
        scale(cv::Mat_<uchar>(pixels.reshape(1)));
    } else {
        scale(cv::Mat_<ushort>(pixels.reshape(1)));
    }
    return {pixels, largest < 255 ? 0U : 16U};
}

Stored decode_as(const Container& container, std::string_view bytes) {
    if (container.format == Container::Format::bmp) return {decode_bmp(bytes)};
    if (container.format == Container::Format::pnm) return decode_pnm(bytes);
    if (container.format == Container::Format::jpeg) {
        if (const cv::Mat colour = decode_colour_jpeg(bytes); !colour.empty()) return {colour};
    }
    if (container.plain_tiles) return {join_tiles(*container.plain_tiles)};
    const cv::Mat pixels = decode_with_opencv(bytes);
    const int bits = container.sample_bits;
    if (bits <= 8 || bits == 16) return {pixels};
    // OpenCV moves packed samples to the high bits.
    return {pixels / (1 << (16 - bits)), static_cast<std::uint32_t>(bits)};
}

/// Cameras save 10, 12 and 14 bits in 16 without saying so, and such a file looks just like a dark one.
bool could_have_fewer_bits(const cv::Mat& pixels) {
    double brightest = 0;
    cv::minMaxIdx(pixels.reshape(1), nullptr, &brightest);
    return brightest > 0 && brightest < (1 << 14);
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

Image decode_image(std::span<const std::byte> file, bool orient, bool /*gray*/) {
    std::string_view bytes(reinterpret_cast<const char*>(file.data()), file.size());
    const Container container = read_container(bytes);
    std::string edited;
    if (!container.bytes_to_reset.empty()) {
        edited = bytes;
        for (const std::uint64_t at : container.bytes_to_reset) edited[at] = 1;
        bytes = edited;
    }
    const Stored stored = decode_as(container, bytes);
    const bool deep = stored.pixels.depth() == CV_16U;
    if (!deep && stored.pixels.depth() != CV_8U)
        fail(SCONCE_ERROR_UNSUPPORTED, "the image's samples are not unsigned integers of up to 16 bits");
    const auto pixels = std::make_shared<cv::Mat>(turn(stored.pixels, orient ? container.orientation : 1));
    sconce_frame frame{};
    frame.pixel_format = pixels->channels() == 1 ? (deep ? SCONCE_PIXEL_MONO16 : SCONCE_PIXEL_MONO8)
                                                 : (deep ? SCONCE_PIXEL_BGR16 : SCONCE_PIXEL_BGR8);
    const bool unknown = deep && stored.significant_bits == 0 && could_have_fewer_bits(*pixels);
    frame.significant_bits = unknown ? SCONCE_BITS_UNKNOWN : stored.significant_bits;
    frame.width = static_cast<std::uint32_t>(pixels->cols);
    frame.height = static_cast<std::uint32_t>(pixels->rows);
    frame.planes[0] = {pixels->data, pixels->step[0] * frame.height, static_cast<std::int64_t>(pixels->step[0])};
    return {check_frame(frame), pixels};
}

std::string opencv_version() { return cv::getVersionString(); }

}  // namespace sconce
