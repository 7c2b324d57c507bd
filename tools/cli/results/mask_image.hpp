// The values in a mask's file, before anything is known of what they mean.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "files/frames.hpp"

namespace sconce::cli {

/// A grey level or an index, or `first_colour` plus 0xRRGGBB. Black is 0.
using MaskValue = std::uint32_t;
constexpr MaskValue first_colour = 1 << 24;

MaskValue value_of(unsigned red, unsigned green, unsigned blue);

/// "102" or "#ff0000".
std::string text_of(MaskValue value);

struct MaskImage {
    int width = 0, height = 0;
    std::vector<MaskValue> values;
    std::vector<MaskValue> palette;  ///< If there is one, `values` are indexes into it.

    void expand_palette();
};

/// The pixels as they look.
MaskImage decode_mask(const std::filesystem::path& file, FrameIndex page = {});

/// Also keeps a PNG's or a GIF's palette, and takes what is transparent for black. Black that was drawn on a clear
/// layer gets its opacity as its level.
MaskImage decode_drawn_mask(const std::filesystem::path& file, FrameIndex page = {});

/// The grey levels of a PNG in memory.
MaskImage decode_png_mask(const std::string& png);

}  // namespace sconce::cli
