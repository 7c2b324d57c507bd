// One reader for each kind of image file. Each fails for a file that is damaged or above the limits.
#pragma once

#include <cstdint>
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
};

/// With `gray` the codec itself makes colour grey, as it does for OpenCV.
CodecOutput decode_jpeg(std::string_view file, bool gray);
CodecOutput decode_png(std::string_view file, bool gray);

CodecOutput decode_bmp(std::string_view bytes);
CodecOutput decode_pnm(std::string_view bytes);
CodecOutput decode_tiff(std::string_view bytes);
CodecOutput decode_webp(std::string_view file);

/// `flags` are those of cv::imdecode.
cv::Mat decode_with_opencv(std::string_view file, int flags);

/// Takes grey in 8 or 16 bits, or blue, green and red in 8.
std::vector<std::uint8_t> encode_png(const cv::Mat& pixels);

[[noreturn]] inline void fail_as_damaged(std::string_view cause) {
    fail(SCONCE_ERROR_IMAGE, "the image is damaged or cut off", cause.empty() ? "" : ": ", cause);
}

}  // namespace sconce
