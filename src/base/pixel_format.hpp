// How cameras lay out pixels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace sconce {

enum class Arrangement {
    interleaved,  ///< `places` are the samples that hold red, green and blue; all equal for grey.
    planar,
    bayer,  ///< `places` are the column and the row of red in each square of four.
    yuv,    ///< `places` are the bytes that hold the first Y, U and V of each group of pixels that share a colour.
};

enum class Packing {
    byte,
    word,
    stream,  ///< PFNC's "p": one sample after another, from the lowest bit of each byte up.
    triple,  ///< GigE Vision's "Packed": two samples' high bytes, around one byte with a nibble of each one's rest.
    real,    ///< A 32-bit float.
};

/// How YUV becomes red, green and blue.
enum class YuvCoding {
    generic,  ///< BT.601's colours, in the range that the recipe gives.
    video_601,
    video_709,
};

struct PixelLayout {
    Arrangement arrangement;
    Packing packing;
    int depth;    ///< The bits of a sample.
    int samples;  ///< For each pixel of a plane, or for each group of YUV.
    int places[3];
    int group_shift = 0;  ///< 1, 2 or 4 pixels of YUV share a colour: this power of two.
    YuvCoding coding = YuvCoding::generic;
};

struct PixelFormat : PixelLayout {
    std::uint32_t code;
    const char* name;

    bool is_grey() const { return arrangement == Arrangement::interleaved && samples == 1; }
    bool is_float() const { return packing == Packing::real; }
    std::size_t planes() const { return arrangement == Arrangement::planar ? 3 : 1; }

    /// What a pixel takes in one plane.
    std::uint64_t bits() const { return (code >> 16 & 0xFF) / planes(); }
    std::uint64_t bytes(std::uint64_t pixels) const { return (pixels * bits() + 7) / 8; }
};

std::span<const PixelFormat> pixel_formats();

/// Fails for a code that is not in the table.
const PixelFormat& pixel_format(std::uint32_t code);

}  // namespace sconce
