// Results as pictures.
#pragma once

#include <opencv2/core.hpp>

#include "protocol/image_messages.hpp"

namespace sconce {

cv::Mat view_of(const MaskBlock& mask);

/// 255 on the object and 0 elsewhere, for a frame of that size.
cv::Mat draw_box_mask(std::uint32_t width, std::uint32_t height, const BoxMaskBlock& mask);

/// `picture` has the frame's size, and no padding.
void draw_overlay(const message::DrawOverlay& draw, cv::Mat_<cv::Vec3b> picture);

}  // namespace sconce
