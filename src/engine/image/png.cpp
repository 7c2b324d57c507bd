// OpenCV leaves libpng at its limit of 1,000,000 pixels a side, and lets it print to stderr.
#include <png.h>
#include <zlib.h>

#include <array>
#include <csetjmp>

#include "base/frame.hpp"
#include "image/codecs.hpp"

namespace sconce {
namespace {

/// libpng reports a flaw by a long jump, so all that has a destructor lives here, outside the function that is left.
class Codec {
public:
    explicit Codec(bool writes)
        : writes_(writes),
          png_((writes ? png_create_write_struct : png_create_read_struct)(PNG_LIBPNG_VER_STRING, this, give_up,
                                                                           [](png_structp, png_const_charp) {})),
          info_(png_create_info_struct(png_)) {
        if (info_ == nullptr) {
            destroy();
            throw std::bad_alloc();
        }
        png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    }
    ~Codec() { destroy(); }
    Codec(const Codec&) = delete;
    Codec& operator=(const Codec&) = delete;

    const char* cause() const { return cause_.data(); }

    bool read(std::string_view& rest, bool gray, cv::Mat& pixels) {
        if (setjmp(flaw_) != 0) return false;
        png_set_read_fn(png_, &rest, take);
        png_read_info(png_, info_);
        check_size(png_get_image_width(png_, info_), png_get_image_height(png_, info_), SCONCE_ERROR_IMAGE);
        png_set_expand(png_);
        png_set_strip_alpha(png_);
        png_set_swap(png_);
        if ((png_get_color_type(png_, info_) & PNG_COLOR_MASK_COLOR) != 0 && gray) {
            png_set_rgb_to_gray(png_, PNG_ERROR_ACTION_NONE, 0.299, 0.587);
        } else {
            png_set_bgr(png_);
        }
        const int passes = png_set_interlace_handling(png_);
        png_read_update_info(png_, info_);
        pixels.create(
            static_cast<int>(png_get_image_height(png_, info_)), static_cast<int>(png_get_image_width(png_, info_)),
            CV_MAKETYPE(png_get_bit_depth(png_, info_) == 16 ? CV_16U : CV_8U, png_get_channels(png_, info_)));
        for (int pass = 0; pass < passes; ++pass) {
            for (int y = 0; y < pixels.rows; ++y) png_read_row(png_, pixels.ptr(y), nullptr);
        }
        png_read_end(png_, nullptr);
        return true;
    }

    bool write(const cv::Mat& pixels, std::vector<std::uint8_t>& file) {
        if (setjmp(flaw_) != 0) return false;
        png_set_write_fn(png_, &file, append, [](png_structp) {});
        png_set_filter(png_, PNG_FILTER_TYPE_BASE, PNG_FILTER_SUB);
        png_set_compression_level(png_, Z_BEST_SPEED);
        png_set_compression_strategy(png_, Z_RLE);
        png_set_IHDR(png_, info_, static_cast<png_uint_32>(pixels.cols), static_cast<png_uint_32>(pixels.rows),
                     pixels.depth() == CV_16U ? 16 : 8,
                     pixels.channels() == 1 ? PNG_COLOR_TYPE_GRAY : PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
                     PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
        png_write_info(png_, info_);
        png_set_bgr(png_);
        png_set_swap(png_);
        for (int y = 0; y < pixels.rows; ++y) png_write_row(png_, pixels.ptr(y));
        png_write_end(png_, nullptr);
        return true;
    }

private:
    [[noreturn]] static void give_up(png_structp png, png_const_charp message) {
        auto* codec = static_cast<Codec*>(png_get_error_ptr(png));
        std::string_view(message).copy(codec->cause_.data(), codec->cause_.size() - 1);
        std::longjmp(codec->flaw_, 1);
    }

    static void take(png_structp png, png_bytep target, std::size_t size) {
        auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
        if (size > rest.size()) png_error(png, "its data ends too early");
        rest.remove_prefix(rest.copy(reinterpret_cast<char*>(target), size));
    }

    static void append(png_structp png, png_bytep bytes, std::size_t size) {
        auto& file = *static_cast<std::vector<std::uint8_t>*>(png_get_io_ptr(png));
        try {
            file.insert(file.end(), bytes, bytes + size);
            return;
        } catch (const std::bad_alloc&) {
            // An exception may not pass through libpng, and a jump may not leave a handler.
        }
        png_error(png, "out of memory");
    }

    void destroy() {
        if (writes_) {
            png_destroy_write_struct(&png_, &info_);
        } else {
            png_destroy_read_struct(&png_, &info_, nullptr);
        }
    }

    std::array<char, 200> cause_{};
    std::jmp_buf flaw_{};
    bool writes_;
    png_structp png_;
    png_infop info_;
};

}  // namespace

CodecOutput decode_png(std::string_view file, bool gray) {
    cv::Mat pixels;
    Codec codec(false);
    if (!codec.read(file, gray, pixels)) fail_as_damaged(codec.cause());
    return {pixels};
}

std::vector<std::uint8_t> encode_png(const cv::Mat& pixels) {
    std::vector<std::uint8_t> file;
    Codec codec(true);
    if (!codec.write(pixels, file)) {
        fail(SCONCE_ERROR_IMAGE, "a ", pixels.cols, " x ", pixels.rows,
             " picture cannot be written as PNG: ", codec.cause());
    }
    return file;
}

}  // namespace sconce
