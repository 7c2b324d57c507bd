#include "image/jpeg.hpp"

#ifdef SCONCE_LIBJPEG
#include <csetjmp>
#include <cstdio>
// It needs FILE and size_t.
#include <jpeglib.h>
#endif

#include "base/limits.hpp"

namespace sconce {

#ifdef JCS_EXTENSIONS

namespace {

/// libjpeg reports a flaw by a long jump, so all that has a destructor lives here, outside the function that is left.
class Decoder {
public:
    Decoder() {
        info_.err = jpeg_std_error(&errors_);
        info_.client_data = this;
        errors_.error_exit = give_up;
        errors_.emit_message = [](j_common_ptr info, int level) {
            if (level < 0) give_up(info);
        };
    }
    ~Decoder() { jpeg_destroy_decompress(&info_); }
    Decoder(const Decoder&) = delete;
    Decoder& operator=(const Decoder&) = delete;

    bool read(std::string_view file, cv::Mat& pixels) {
        if (setjmp(flaw_) != 0) return false;
        jpeg_create_decompress(&info_);
        jpeg_mem_src(&info_, reinterpret_cast<const unsigned char*>(file.data()), file.size());
        jpeg_read_header(&info_, TRUE);
        if (info_.num_components != 3 || std::uint64_t{info_.image_width} * info_.image_height > max_pixels)
            return false;
        info_.out_color_space = JCS_EXT_BGR;
        jpeg_start_decompress(&info_);
        pixels.create(static_cast<int>(info_.output_height), static_cast<int>(info_.output_width), CV_8UC3);
        while (info_.output_scanline < info_.output_height) {
            JSAMPROW row = pixels.ptr(static_cast<int>(info_.output_scanline));
            jpeg_read_scanlines(&info_, &row, 1);
        }
        jpeg_finish_decompress(&info_);
        return true;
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

cv::Mat decode_colour_jpeg(std::string_view file) try {
    cv::Mat pixels;
    return Decoder().read(file, pixels) ? pixels : cv::Mat();
} catch (const cv::Exception&) {
    throw std::bad_alloc();
}

#else

cv::Mat decode_colour_jpeg(std::string_view /*file*/) { return {}; }

#endif

}  // namespace sconce
