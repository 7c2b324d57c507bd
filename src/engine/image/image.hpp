// Image files: reading them, and writing masks and overlays.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/frame.hpp"
#include "protocol/result_block.hpp"

namespace sconce {

struct Image {
    Frame frame;  ///< Mono8, Mono16, Mono32f, BGR8, BGR16 or RGB32f.
    std::shared_ptr<void> pixels;
};

/// Tells the format from the content. With `orient`, turns the picture as its EXIF data says. With `gray`,
/// gives what OpenCV's IMREAD_GRAYSCALE does.
Image decode_image(std::span<const std::byte> file, bool orient, bool gray = false);

using Png = std::vector<std::uint8_t>;

Png encode_mask(const MaskBlock& mask, std::span<const std::byte> ids);

/// 255 on the object and 0 elsewhere, for a frame of that size.
Png encode_box_mask(std::uint32_t width, std::uint32_t height, const sconce_rect& bounds,
                    std::span<const std::byte> inside);

using BytesOf = std::function<std::span<const std::byte>(const Span&)>;

/// Draws on `bgr`, which is the result's frame without padding.
Png encode_overlay(std::span<std::uint8_t> bgr, const ResultBlock& result, const BytesOf& bytes_of);

std::string opencv_version();

}  // namespace sconce
