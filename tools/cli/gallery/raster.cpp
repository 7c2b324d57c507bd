#include "gallery/raster.hpp"

#include <stb_image_write.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <iterator>
#include <stdexcept>

namespace sconce::cli {
namespace {

constexpr int longest_side = 1280;

struct SampleLayout {
    int channels, samples, sample_bytes;
    bool blue_first;
};

/// A PFNC code says whether a pixel has one sample or several, and how many bits it takes. A Bayer frame shows as grey.
SampleLayout layout_of(std::uint32_t format) {
    const auto bits = static_cast<int>(format >> 16 & 0xFF);
    if (format >> 24 == 1 && (bits == 8 || bits == 16 || format == SCONCE_PIXEL_MONO32F))
        return {1, 1, bits / 8, false};
    const int samples = bits == 32 ? 4 : 3;
    for (const std::uint32_t known : {SCONCE_PIXEL_RGB8, SCONCE_PIXEL_RGBA8, SCONCE_PIXEL_RGB10, SCONCE_PIXEL_RGB12,
                                      SCONCE_PIXEL_RGB14, SCONCE_PIXEL_RGB16, SCONCE_PIXEL_RGB32F}) {
        if (format == known) return {3, samples, bits / 8 / samples, false};
    }
    for (const std::uint32_t known : {SCONCE_PIXEL_BGR8, SCONCE_PIXEL_BGRA8, SCONCE_PIXEL_BGR10, SCONCE_PIXEL_BGR12,
                                      SCONCE_PIXEL_BGR14, SCONCE_PIXEL_BGR16}) {
        if (format == known) return {3, samples, bits / 8 / samples, true};
    }
    throw std::runtime_error("a packed, planar or YUV frame shows only through sconce run --overlays");
}

float level_of(const std::uint8_t* sample, int bytes) {
    if (bytes < 4) return static_cast<float>(bytes == 1 ? *sample : *sample | sample[1] << 8);
    float level = 0;
    std::memcpy(&level, sample, sizeof level);
    return level;
}

/// The mean of each of the raster's pixels.
std::vector<float> average(const sconce_frame& frame, const SampleLayout& layout, const Raster& raster) {
    const auto width = static_cast<int>(frame.width);
    const auto height = static_cast<int>(frame.height);
    const int pixel_bytes = layout.samples * layout.sample_bytes;
    const std::int64_t given = frame.planes[0].stride;
    const std::int64_t stride = given == 0 ? std::int64_t{width} * pixel_bytes : std::abs(given);
    std::vector<float> means(raster.bytes.size());
    for (int y = 0; y < height; ++y) {
        const auto* pixel =
            static_cast<const std::uint8_t*>(frame.planes[0].data) + (given < 0 ? height - 1 - y : y) * stride;
        float* mean = &means[static_cast<std::size_t>(y / raster.factor) * raster.width * layout.channels];
        const int rows = std::min(raster.factor, height - y / raster.factor * raster.factor);
        for (int x = 0; x < width; x += raster.factor, mean += layout.channels) {
            const int columns = std::min(raster.factor, width - x);
            const float weight = 1.0F / static_cast<float>(rows * columns);
            for (int i = 0; i < columns; ++i, pixel += pixel_bytes) {
                for (int channel = 0; channel < layout.channels; ++channel) {
                    const std::uint8_t* sample =
                        pixel + (layout.blue_first ? 2 - channel : channel) * layout.sample_bytes;
                    mean[channel] += weight * level_of(sample, layout.sample_bytes);
                }
            }
        }
    }
    return means;
}

void append(void* bytes, void* data, int size) {
    static_cast<std::string*>(bytes)->append(static_cast<const char*>(data), static_cast<std::size_t>(size));
}

}  // namespace

Raster::Raster(int image_width, int image_height, int channel_count)
    : factor((std::max({image_width, image_height, 1}) + longest_side - 1) / longest_side),
      width((image_width + factor - 1) / factor),
      height((image_height + factor - 1) / factor),
      channels(channel_count),
      bytes(static_cast<std::size_t>(width) * height * channels) {}

Raster shrink(const sconce_frame& frame) {
    const SampleLayout layout = layout_of(frame.pixel_format);
    Raster raster(static_cast<int>(frame.width), static_cast<int>(frame.height), layout.channels);
    const std::vector<float> means = average(frame, layout, raster);
    float black = 0;
    float white = 255;
    std::vector<float> ranked;
    if (layout.sample_bytes > 1)
        std::ranges::copy_if(means, std::back_inserter(ranked), [](float mean) { return std::isfinite(mean); });
    if (!ranked.empty()) {
        // A few dead or hot pixels must not set the range.
        const auto level = [&](std::size_t rank) {
            std::ranges::nth_element(ranked, ranked.begin() + static_cast<std::ptrdiff_t>(rank));
            return ranked[rank];
        };
        const std::size_t spared = ranked.size() / 10000;
        black = level(spared);
        white = level(ranked.size() - 1 - spared);
    }
    std::ranges::transform(means, raster.bytes.begin(), [&](float mean) {
        const float share = (mean - black) / (white - black);  // not a number in a flat image, which shows as black
        return static_cast<std::uint8_t>(share > 0 ? std::lrint(std::min(share, 1.0F) * 255) : 0);
    });
    return raster;
}

std::string to_jpeg(const Raster& raster) {
    constexpr int quality = 88;
    std::string bytes;
    stbi_write_jpg_to_func(append, &bytes, raster.width, raster.height, raster.channels, raster.bytes.data(), quality);
    return bytes;
}

std::string to_png(const Raster& raster) {
    std::string bytes;
    if (!raster.bytes.empty())
        stbi_write_png_to_func(append, &bytes, raster.width, raster.height, raster.channels, raster.bytes.data(), 0);
    return bytes;
}

}  // namespace sconce::cli
