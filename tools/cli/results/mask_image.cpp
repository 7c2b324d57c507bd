#include "results/mask_image.hpp"

#define STBI_NO_STDIO
#include <stb_image.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <map>
#include <sconce/sconce.hpp>

#include "base/text.hpp"
#include "console/wording.hpp"
#include "files/frames.hpp"
#include "files/paths.hpp"
#include "files/reading.hpp"

namespace sconce::cli {
namespace {

/// Decoding expands a palette, and two indexes may share a colour. So this gives each entry its own index as a grey
/// level, and returns what the entries were.
std::vector<MaskValue> swap_palette_for_indexes(std::string& png) {
    const auto byte = [&](std::uint64_t at) { return static_cast<std::uint8_t>(png[at]); };
    std::vector<MaskValue> palette;
    // A chunk is its length, its name, its content and a checksum, which stb_image does not read.
    for (std::uint64_t at = 8, length = 0; at + 12 <= png.size() && palette.empty(); at += 12 + length) {
        length = 0;
        for (int i = 0; i < 4; ++i) length = length << 8 | byte(at + i);
        if (png.compare(at + 4, 4, "PLTE") != 0 || at + 12 + length > png.size()) continue;
        for (std::uint64_t entry = at + 8; entry + 3 <= at + 8 + length; entry += 3) {
            const auto index = static_cast<char>(palette.size());
            palette.push_back(value_of(byte(entry), byte(entry + 1), byte(entry + 2)));
            png.replace(entry, 3, 3, index);
        }
    }
    return palette;
}

/// Channel 0 is the grey level, and 1 the opacity. The library has decoded the same PNG to `image`.
std::vector<MaskValue> read_channel(const std::string& png, std::size_t channel, const MaskImage& image,
                                    const fs::path& file) {
    int width = 0;
    int height = 0;
    const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
        stbi_load_from_memory(reinterpret_cast<const stbi_uc*>(png.data()),
                              static_cast<int>(std::min<std::size_t>(png.size(), INT_MAX)), &width, &height, nullptr,
                              2),
        stbi_image_free);
    if (!pixels || width != image.width || height != image.height)
        throw std::runtime_error("cannot read the palette or the alpha of " + path_text(file) +
                                 ". Save it as plain grey");
    std::vector<MaskValue> values(image.values.size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = pixels.get()[2 * i + channel];
    return values;
}

void apply_opacity(MaskImage& image, const std::vector<MaskValue>& opacity) {
    if (std::ranges::min(opacity) == std::ranges::max(opacity)) return;
    for (std::size_t i = 0; i < opacity.size(); ++i) {
        if (opacity[i] == 0) image.values[i] = 0;
    }
    if (std::ranges::max(image.values) == 0) image.values = opacity;
}

/// Leaves an image as it is if it has colours that the file's own palette lacks.
void restore_gif_indexes(const std::string& gif, MaskImage& image) {
    constexpr std::size_t palette_at = 13;
    const auto byte = [&](std::size_t at) { return at < gif.size() ? static_cast<std::uint8_t>(gif[at]) : 0U; };
    std::vector<MaskValue> palette;
    std::map<MaskValue, MaskValue> indexes;
    for (MaskValue i = 0; (byte(10) & 0x80) != 0 && i < 2U << (byte(10) & 7); ++i) {
        const std::size_t at = palette_at + std::size_t{3} * i;
        indexes.emplace(palette.emplace_back(value_of(byte(at), byte(at + 1), byte(at + 2))), i);
    }
    if (!std::ranges::all_of(image.values, [&](MaskValue value) { return indexes.contains(value); })) return;
    for (MaskValue& value : image.values) value = indexes[value];
    image.palette = std::move(palette);
}

/// Scientific software saves ids as floats or as wide integers.
MaskValue whole_value(float sample, const fs::path& file) {
    if (sample >= 0 && sample <= UINT16_MAX && sample == std::floor(sample)) return static_cast<MaskValue>(sample);
    throw std::runtime_error(path_text(file) + " has the value " + fixed(sample, 3) +
                             ", but a mask holds whole numbers from 0 to 65535");
}

}  // namespace

MaskValue value_of(unsigned red, unsigned green, unsigned blue) {
    if (red == green && green == blue) return red;
    const int shift = std::max({red, green, blue}) > 255 ? 8 : 0;
    return first_colour | (red >> shift) << 16 | (green >> shift) << 8 | blue >> shift;
}

std::string text_of(MaskValue value) {
    return value < first_colour ? std::to_string(value) : '#' + lower_case(hexadecimal(value, 6));
}

void MaskImage::expand_palette() {
    for (MaskValue& value : values) value = palette.at(value);
    palette.clear();
}

MaskImage decode_mask(const fs::path& file, FrameIndex page) {
    const Picture picture = decode_frame(file, page);
    const sconce_frame& frame = picture.frame();
    const std::uint32_t format = frame.pixel_format;
    const bool is_grey =
        format == SCONCE_PIXEL_MONO8 || format == SCONCE_PIXEL_MONO16 || format == SCONCE_PIXEL_MONO32F;
    if (!is_grey && format != SCONCE_PIXEL_BGR8 && format != SCONCE_PIXEL_BGR16)
        throw std::runtime_error(path_text(file) + " has pixels of a kind that no mask has. Save it with 8 or 16 bits");

    MaskImage image{static_cast<int>(frame.width), static_cast<int>(frame.height)};
    image.values.resize(std::size_t{frame.width} * frame.height);
    const auto read = [&]<class T>(T /*sample*/) {
        const std::int64_t stride =
            std::max<std::int64_t>(frame.planes[0].stride, std::int64_t{frame.width} * (format >> 16 & 0xFF) / 8);
        MaskValue* value = image.values.data();
        for (std::uint32_t y = 0; y < frame.height; ++y) {
            const auto* sample =
                reinterpret_cast<const T*>(static_cast<const std::uint8_t*>(frame.planes[0].data) + y * stride);
            for (std::uint32_t x = 0; x < frame.width; ++x, sample += is_grey ? 1 : 3) {
                if constexpr (std::is_floating_point_v<T>) {
                    *value++ = whole_value(*sample, file);
                } else {
                    *value++ = is_grey ? *sample : value_of(sample[2], sample[1], sample[0]);
                }
            }
        }
    };
    if (format == SCONCE_PIXEL_MONO32F) read(0.0F);
    if (format == SCONCE_PIXEL_MONO16 || format == SCONCE_PIXEL_BGR16) read(std::uint16_t{});
    if (format == SCONCE_PIXEL_MONO8 || format == SCONCE_PIXEL_BGR8) read(std::uint8_t{});
    return image;
}

MaskImage decode_drawn_mask(const fs::path& file, FrameIndex page) {
    constexpr std::size_t colour_type_at = 25;
    MaskImage image = decode_mask(file, page);
    if (may_hold_frames(file)) return image;
    std::string png = read_file(file);
    const int type = png.starts_with("\x89PNG") && png.size() > colour_type_at ? png[colour_type_at] : 0;
    if (png.starts_with("GIF8")) restore_gif_indexes(png, image);
    if (type == 4 || type == 6) apply_opacity(image, read_channel(png, 1, image, file));
    if (type == 3) {
        image.palette = swap_palette_for_indexes(png);
        image.values = read_channel(png, 0, image, file);
        if (std::ranges::max(image.values) >= image.palette.size())
            throw std::runtime_error(path_text(file) + " is damaged: a pixel has an index that its palette lacks");
    }
    return image;
}

MaskImage decode_png_mask(const std::string& png) {
    MaskImage image;
    const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
        stbi_load_from_memory(reinterpret_cast<const stbi_uc*>(png.data()),
                              static_cast<int>(std::min<std::size_t>(png.size(), INT_MAX)), &image.width, &image.height,
                              nullptr, 1),
        stbi_image_free);
    if (!pixels) throw std::runtime_error("its mask is no PNG");
    image.values.assign(pixels.get(), pixels.get() + static_cast<std::size_t>(image.width) * image.height);
    return image;
}

}  // namespace sconce::cli
