// Image files: reading them, and writing masks and overlays.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/blocks.hpp"
#include "base/frame.hpp"

namespace sconce {

struct Image {
    Frame frame;  ///< Mono8 or BGR8.
    std::shared_ptr<void> pixels;
};

/// Tells the format from the content. With `orient`, turns the picture as its EXIF data says.
Image decode_image(std::span<const std::byte> file, bool orient);

using Png = std::vector<std::uint8_t>;

Png encode_mask(const MaskBlock& mask, std::span<const std::byte> ids);

/// `ids` are the bytes of the result's mask, if it has one.
Png encode_overlay(const Frame& frame, const ResultBlock& result, std::span<const std::byte> ids);

std::string opencv_version();

}  // namespace sconce
