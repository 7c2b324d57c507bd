#include <opencv2/core.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "base/pixel_size.hpp"
#include "image/codecs.hpp"
#include "image/container.hpp"
#include "image/image.hpp"

namespace sconce {
namespace {

using Format = Container::Format;

CodecOutput decode_as(Format format, std::string_view bytes, bool gray) {
    if (format == Format::png) return decode_png(bytes, gray);
    if (format == Format::jpeg) return decode_jpeg(bytes, gray);
    if (format == Format::gif) return decode_gif(bytes);
    if (format == Format::webp) return decode_webp(bytes);
    return format == Format::bmp ? decode_bmp(bytes) : decode_pnm(bytes);
}

Pages open_as(Format format, std::string_view bytes, std::uint32_t flags) {
    if (format == Format::dicom) return open_dicom(bytes, (flags & SCONCE_DECODE_WINDOW) != 0);
    if (format == Format::tiff) return open_tiff(bytes);
    return {1, [=](std::uint32_t /*index*/) { return decode_as(format, bytes, (flags & SCONCE_DECODE_GRAY) != 0); }};
}

void turn(CodecOutput& stored, int orientation) {
    cv::Mat& pixels = stored.pixels;
    if (orientation >= 5) {
        pixels = pixels.t();
        std::swap(stored.pixel_size.width, stored.pixel_size.height);
    }
    constexpr int no_flip = 2;
    // cv::flip's codes: left to right, both ways, top to bottom.
    const int flip = std::array{no_flip, 1, -1, 0}[static_cast<std::size_t>(orientation - 1) % 4];
    if (flip != no_flip) cv::flip(pixels, pixels, flip);
}

sconce_frame describe(const CodecOutput& stored) {
    const cv::Mat& pixels = stored.pixels;
    const bool grey = pixels.channels() == 1;
    sconce_frame frame{};
    frame.pixel_format = grey ? SCONCE_PIXEL_MONO8 : SCONCE_PIXEL_BGR8;
    if (pixels.depth() == CV_16U) frame.pixel_format = grey ? SCONCE_PIXEL_MONO16 : SCONCE_PIXEL_BGR16;
    if (pixels.depth() == CV_32F) frame.pixel_format = grey ? SCONCE_PIXEL_MONO32F : SCONCE_PIXEL_RGB32F;
    frame.significant_bits = stored.significant_bits;
    frame.width = static_cast<std::uint32_t>(pixels.cols);
    frame.height = static_cast<std::uint32_t>(pixels.rows);
    frame.planes[0] = {pixels.data, pixels.step[0] * frame.height, static_cast<std::int64_t>(pixels.step[0])};
    if (is_plausible(PixelSize{stored.pixel_size.width, stored.pixel_size.height})) {
        frame.pixel_width_mm = stored.pixel_size.width;
        frame.pixel_height_mm = stored.pixel_size.height;
    }
    return frame;
}

/// OpenCV's readers of BMP, PNM and TIFF weigh the colours in 14 bits, and so round otherwise than cvtColor.
template <class T>
cv::Mat weigh_colours(const cv::Mat_<cv::Vec<T, 3>>& colour) {
    cv::Mat_<T> grey(colour.size());
    for (int y = 0; y < colour.rows; ++y) {
        std::transform(colour[y], colour[y] + colour.cols, grey[y], [](const cv::Vec<T, 3>& bgr) {
            return static_cast<T>((bgr[0] * 1868 + bgr[1] * 9617 + bgr[2] * 4899 + (1 << 13)) >> 14);
        });
    }
    return grey;
}

cv::Mat high_bytes(const cv::Mat& deep) {
    cv::Mat bytes;
    deep.convertTo(bytes, CV_8U, 1.0 / 256, -127.5 / 256);  // which rounds down
    return bytes;
}

/// OpenCV keeps only the high byte of 16 bits. That would turn a shallower signal black, so such a file keeps its
/// depth.
void make_grey(CodecOutput& stored, Format format) {
    cv::Mat& pixels = stored.pixels;
    if (pixels.depth() == CV_16U && stored.significant_bits % 16 == 0) {
        pixels = high_bytes(pixels);
        stored.significant_bits = 0;
    }
    if (pixels.channels() == 1) return;
    if (pixels.depth() == CV_32F || format == Format::webp) {
        cv::cvtColor(pixels, pixels, pixels.depth() == CV_32F ? cv::COLOR_RGB2GRAY : cv::COLOR_BGR2GRAY);
    } else {
        pixels = pixels.depth() == CV_8U ? weigh_colours<uchar>(pixels) : weigh_colours<ushort>(pixels);
    }
}

Frame finish(CodecOutput stored, const Container& container, std::uint32_t flags, std::shared_ptr<void>& owner) {
    if ((flags & SCONCE_DECODE_IGNORE_ORIENTATION) == 0)
        turn(stored, std::max(container.orientation, stored.orientation));
    if (has_unknown_bits(describe(stored))) stored.significant_bits = SCONCE_BITS_UNKNOWN;
    if ((flags & SCONCE_DECODE_GRAY) != 0) make_grey(stored, container.format);
    owner = std::make_shared<cv::Mat>(stored.pixels);
    return check_frame(describe(stored));
}

[[noreturn]] void explain(const cv::Exception& error) {
    if (error.code == cv::Error::StsNoMem) throw std::bad_alloc();
    if (error.err.find("CV_IO_MAX_IMAGE") == std::string::npos) fail_as_damaged(error.err);
    fail(SCONCE_ERROR_IMAGE, "the image is above the limit of ", max_side, " pixels a side and ", max_pixels,
         " in all");
}

}  // namespace

cv::Mat decode_with_opencv(std::string_view file, int flags) {
    const cv::Mat bytes(1, static_cast<int>(file.size()), CV_8U, const_cast<char*>(file.data()));
    cv::Mat pixels = cv::imdecode(bytes, flags | cv::IMREAD_IGNORE_ORIENTATION);
    if (pixels.empty()) fail_as_damaged("");
    return pixels;
}

ImageReader::ImageReader(std::span<const std::byte> file, std::uint32_t flags) {
    const std::string_view bytes(reinterpret_cast<const char*>(file.data()), file.size());
    const Container container = read_container(bytes);
    Pages pages = open_as(container.format, bytes, flags);
    count_ = pages.count;
    decode_ = [container, flags, pages = std::move(pages)](std::uint32_t index, std::shared_ptr<void>& owner) {
        if (index >= pages.count) fail(SCONCE_ERROR_IMAGE, "the file has no frame ", index);
        try {
            return finish(pages.read(index), container, flags, owner);
        } catch (const cv::Exception& error) {
            explain(error);
        }
    };
}

Frame decode_image(std::span<const std::byte> file, std::uint32_t flags, std::shared_ptr<void>& owner) {
    const ImageReader reader(file, flags);
    if (reader.count() > 1) {
        fail(SCONCE_ERROR_UNSUPPORTED, "the file has several pages or frames (", reader.count(),
             "), and one is needed here. Read them one by one with sconce_image_open, or save each as a file");
    }
    return reader.decode(0, owner);
}

std::string opencv_version() { return cv::getVersionString(); }

}  // namespace sconce
