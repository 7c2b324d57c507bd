// Results as pictures.
#pragma once

#include <opencv2/core.hpp>

#include "protocol/result_block.hpp"

namespace sconce {

cv::Mat view_of(const MaskBlock& mask);

/// 255 on the object and 0 elsewhere, for a frame of that size.
cv::Mat draw_box_mask(std::uint32_t width, std::uint32_t height, const BoxMaskBlock& mask);

/// In blue, green and red.
cv::Mat draw_overlay(const Frame& frame, const ResultBlock& result);

}  // namespace sconce
