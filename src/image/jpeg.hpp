#pragma once

#include <opencv2/core.hpp>
#include <string_view>

namespace sconce {

/// The pixels that OpenCV gives, from the same libjpeg-turbo, in two thirds of the time: before 4.7, OpenCV decodes to
/// RGB and then swaps each pixel. Empty unless the file is a colour JPEG without a flaw, and in a build without
/// libjpeg.
cv::Mat decode_colour_jpeg(std::string_view file);

}  // namespace sconce
