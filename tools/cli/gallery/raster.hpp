// Eight-bit pictures of a size that suits a page, and their encoding.
#pragma once

#include <sconce/sconce.h>

#include <cstdint>
#include <string>
#include <vector>

namespace sconce::cli {

struct Raster {
    Raster() = default;

    /// Clear, and a whole number of times smaller than an image of that size.
    Raster(int image_width, int image_height, int channel_count);

    std::uint8_t* at(int x, int y) { return &bytes[(static_cast<std::size_t>(y) * width + x) * channels]; }

    int factor = 1, width = 0, height = 0;
    int channels = 0;  ///< Grey, RGB or RGBA.
    std::vector<std::uint8_t> bytes;
};

/// Samples of more than eight bits are stretched over their own range, since few fill their container.
Raster shrink(const sconce_frame& frame);

/// An empty raster gives no bytes.
std::string to_jpeg(const Raster& raster);
std::string to_png(const Raster& raster);

}  // namespace sconce::cli
