#include <array>
#include <csetjmp>
#include <cstdio>
#include <opencv2/imgcodecs.hpp>

// They need FILE and size_t, and the second needs the first.
#include <jpeglib.h>
//
#include <jerror.h>

#include "base/frame.hpp"
#include "image/codecs.hpp"

namespace sconce {
namespace {

/// After these warnings libjpeg makes up pixels.
bool loses_pixels(int code) {
    return code == JWRN_HIT_MARKER || code == JWRN_JPEG_EOF || code == JWRN_MUST_RESYNC || code == JWRN_HUFF_BAD_CODE;
}

/// libjpeg reports a flaw by a long jump, so all that has a destructor lives here, outside the function that is left.
class Decoder {
public:
    Decoder() {
        info_.err = jpeg_std_error(&errors_);
        info_.client_data = this;
        errors_.error_exit = give_up;
        errors_.emit_message = [](j_common_ptr info, int level) {
            if (level < 0 && loses_pixels(info->err->msg_code)) give_up(info);
        };
    }
    ~Decoder() { jpeg_destroy_decompress(&info_); }
    Decoder(const Decoder&) = delete;
    Decoder& operator=(const Decoder&) = delete;

    /// Gives grey, or blue, green and red, or four inks.
    bool read(std::string_view file, bool gray, cv::Mat& pixels) {
        if (setjmp(flaw_) != 0) return false;
        jpeg_create_decompress(&info_);
        jpeg_mem_src(&info_, reinterpret_cast<const unsigned char*>(file.data()),
                     static_cast<unsigned long>(file.size()));
        jpeg_read_header(&info_, TRUE);
        check_size(info_.image_width, info_.image_height, SCONCE_ERROR_IMAGE);
        if (info_.num_components != 4)
            info_.out_color_space = gray || info_.num_components == 1 ? JCS_GRAYSCALE : JCS_EXT_BGR;
        jpeg_start_decompress(&info_);
        pixels.create(static_cast<int>(info_.output_height), static_cast<int>(info_.output_width),
                      CV_8UC(info_.output_components));
        while (info_.output_scanline < info_.output_height) {
            JSAMPROW row = pixels.ptr(static_cast<int>(info_.output_scanline));
            jpeg_read_scanlines(&info_, &row, 1);
        }
        return true;
    }

    [[noreturn]] void report() {
        if (errors_.msg_code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
        std::array<char, JMSG_LENGTH_MAX> cause{};
        errors_.format_message(reinterpret_cast<j_common_ptr>(&info_), cause.data());
        fail_as_damaged(cause.data());
    }

private:
    [[noreturn]] static void give_up(j_common_ptr info) {
        std::longjmp(static_cast<Decoder*>(info->client_data)->flaw_, 1);
    }

    jpeg_decompress_struct info_{};
    jpeg_error_mgr errors_{};
    std::jmp_buf flaw_{};
};

}  // namespace

CodecOutput decode_jpeg(std::string_view file, bool gray) {
    cv::Mat pixels;
    Decoder decoder;
    if (!decoder.read(file, gray, pixels)) decoder.report();
    // The file is sound, and OpenCV knows what to make of its inks.
    if (pixels.channels() == 4) return {decode_with_opencv(file, gray ? cv::IMREAD_GRAYSCALE : cv::IMREAD_COLOR)};
    return {pixels};
}

}  // namespace sconce
