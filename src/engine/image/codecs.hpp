// One reader for each kind of image file. Each fails for a file that is damaged or above the limits.
#pragma once

#include <cstdint>
#include <functional>
#include <opencv2/core.hpp>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace sconce {

/// A file's pixels, not turned.
struct CodecOutput {
    cv::Mat pixels;                      ///< Grey, or blue, green and red, in 8 or 16 bits. Floats have red first.
    std::uint32_t significant_bits = 0;  ///< Where the file says.
    int orientation = 1;                 ///< EXIF's, where the codec reads it.
    cv::Size2d pixel_size;               ///< In millimetres, where the file has a measured one.
};

/// The frames of a file, whose bytes must outlive this. Any thread may read one.
struct Pages {
    std::uint32_t count = 1;
    std::function<CodecOutput(std::uint32_t index)> read;
};

/// With `window` a grey frame goes through the file's own window.
Pages open_dicom(std::string_view file, bool window);
Pages open_tiff(std::string_view bytes);

/// With `gray` the codec itself makes colour grey, as it does for OpenCV.
CodecOutput decode_jpeg(std::string_view file, bool gray);
CodecOutput decode_png(std::string_view file, bool gray);

CodecOutput decode_bmp(std::string_view bytes);
CodecOutput decode_gif(std::string_view bytes);
CodecOutput decode_pnm(std::string_view bytes);
CodecOutput decode_webp(std::string_view file);

/// `flags` are those of cv::imdecode.
cv::Mat decode_with_opencv(std::string_view file, int flags);

/// Takes grey in 8 or 16 bits, or blue, green and red in 8.
std::vector<std::uint8_t> encode_png(const cv::Mat& pixels);

[[noreturn]] inline void fail_as_damaged(std::string_view cause) {
    fail(SCONCE_ERROR_IMAGE, "the image is damaged or cut off", cause.empty() ? "" : ": ", cause);
}

[[noreturn]] inline void refuse_animation() {
    fail(SCONCE_ERROR_UNSUPPORTED, "the image is an animation. Save each of its frames as a file of its own");
}

}  // namespace sconce
