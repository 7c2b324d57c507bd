// Reading one pixel of a frame, in the network's colours. Coordinates count from the region of interest.
#pragma once

#include "base/pixel_format.hpp"
#include "memory/kernel.hpp"

namespace sconce {

/// The network's channels, in its order. For grey all three are equal.
template <class T>
struct Channels {
    T c[3];
};
using Pixel = Channels<int>;

/// How red, green and blue weigh in grey, in 16 bits. The libraries round differently.
struct Luma {
    std::uint32_t red, green, blue;

    SCONCE_HD Pixel operator()(const Pixel& rgb) const {
        const auto part = [&](int c) { return static_cast<std::uint32_t>(rgb.c[c]); };
        const int grey = static_cast<int>((part(0) * red + part(1) * green + part(2) * blue + 0x8000) >> 16);
        return {{grey, grey, grey}};
    }

    SCONCE_HD Channels<float> operator()(const Channels<float>& rgb) const {
        const auto part = [&](int c, std::uint32_t weight) { return rgb.c[c] * (static_cast<float>(weight) / 65536); };
        const float grey = part(0, red) + part(1, green) + part(2, blue);
        return {{grey, grey, grey}};
    }
};
constexpr Luma pillow_luma{19595, 38470, 7471};
constexpr Luma opencv_luma{2 * 9798, 2 * 19235, 2 * 3735};

/// The quick way, for interleaved bytes.
struct Bytes {
    const std::uint8_t* top;
    std::int64_t stride;
    int pixel_bytes;
    int offsets[3];
    int first_x, first_y;  ///< Of the pixel at `top`.
    bool to_grey;
    Luma luma;

    SCONCE_HD Pixel at(int x, int y) const {
        const std::uint8_t* bytes = top + (y - first_y) * stride + std::int64_t{x - first_x} * pixel_bytes;
        const Pixel pixel{{bytes[offsets[0]], bytes[offsets[1]], bytes[offsets[2]]}};
        return to_grey ? luma(pixel) : pixel;
    }
};

/// Any format, at its own depth.
struct Camera {
    struct Plane {
        const std::uint8_t* top;
        std::int64_t stride;
    };

    PixelLayout layout;
    Plane planes[3];
    int run_on;              ///< The width, where a plane is one long row. Otherwise zero.
    int window_x, window_y;  ///< This and the next two are in the whole frame's pixels.
    int roi_x, roi_y;
    int width, height;
    bool video_range, reversed, to_grey;
    Luma luma;
    int highest;  ///< A word above this sets `*too_deep`.
    std::uint32_t* too_deep;

    /// For any format but floats.
    SCONCE_HD Pixel at(int x, int y) const { return for_network(rgb(x + roi_x, y + roi_y)); }

    /// For floats.
    SCONCE_HD Channels<float> floats_at(int x, int y) const {
        const std::uint8_t* pixel =
            row_of(planes[0], y + roi_y) + std::int64_t{x + roi_x - window_x} * layout.samples * 4;
        Channels<float> values;
        for (int c = 0; c < 3; ++c) memcpy(&values.c[c], pixel + layout.places[c] * 4, 4);
        return for_network(values);
    }

    template <class T>
    SCONCE_HD Channels<T> for_network(const Channels<T>& pixel) const {
        if (to_grey) return luma(pixel);
        return reversed ? Channels<T>{{pixel.c[2], pixel.c[1], pixel.c[0]}} : pixel;
    }

    SCONCE_HD const std::uint8_t* row_of(const Plane& plane, int y) const {
        return plane.top + (y - window_y) * plane.stride;
    }

    SCONCE_HD Pixel rgb(int x, int y) const {
        if (layout.arrangement == Arrangement::bayer) return demosaic(x, y);
        if (layout.arrangement == Arrangement::yuv) return from_yuv(x, y);
        if (layout.arrangement == Arrangement::planar) {
            return {{sample(planes[0], x, y), sample(planes[1], x, y), sample(planes[2], x, y)}};
        }
        const int first = sample(planes[0], x, y, layout.places[0]);
        if (layout.samples == 1) return {{first, first, first}};
        return {{first, sample(planes[0], x, y, layout.places[1]), sample(planes[0], x, y, layout.places[2])}};
    }

    /// Reads single bytes, because a row may start at any address.
    SCONCE_HD int sample(const Plane& plane, int x, int y, int place = 0) const {
        const std::int64_t line = y - window_y;
        const std::uint8_t* row = row_of(plane, y);
        const std::int64_t index = line * run_on + std::int64_t{x - window_x} * layout.samples + place;
        if (layout.packing == Packing::byte) return row[index];
        if (layout.packing == Packing::word) {
            const int word = row[2 * index] | row[2 * index + 1] << 8;
            if (word > highest) set_flag(too_deep);
            return word;
        }
        if (layout.packing == Packing::stream) {
            const std::int64_t bit = index * layout.depth;
            // A sample of 14 bits may reach a third byte. Otherwise the second is read again, and masked off.
            const int bytes = row[bit >> 3] | row[(bit >> 3) + 1] << 8 | row[(bit + layout.depth - 1) >> 3] << 16;
            return bytes >> (bit & 7) & ((1 << layout.depth) - 1);
        }
        const std::uint8_t* triple = row + (index >> 1) * 3;
        const std::int64_t second = index & 1;
        const int low_bits = layout.depth - 8;
        return triple[2 * second] << low_bits | (triple[1] >> 4 * second & ((1 << low_bits) - 1));
    }

    /// Bilinear, with OpenCV's rounding. As there, the outermost pixels repeat their inner neighbours.
    SCONCE_HD Pixel demosaic(int x, int y) const {
        x = clamped(x, 1, width - 2);
        y = clamped(y, 1, height - 2);
        const auto pair = [&](int right, int down) {
            return sample(planes[0], x - right, y - down) + sample(planes[0], x + right, y + down);
        };
        const int own = sample(planes[0], x, y);
        const int across = pair(1, 0);
        const int upright = pair(0, 1);
        const bool red_column = (x & 1) == layout.places[0];
        const bool red_row = (y & 1) == layout.places[1];
        const bool green = red_column != red_row;
        const int of_row = green ? (across + 1) >> 1 : own;
        const int other = green ? (upright + 1) >> 1 : (pair(1, 1) + pair(1, -1) + 2) >> 2;
        return {{red_row ? of_row : other, green ? own : (across + upright + 2) >> 2, red_row ? other : of_row}};
    }

    /// Each pixel of a group takes its colour as it is.
    SCONCE_HD Pixel from_yuv(int x, int y) const {
        const std::uint8_t* row = row_of(planes[0], y);
        const int column = x - window_x;
        const std::uint8_t* group = row + (column >> layout.group_shift) * layout.samples;
        const auto chroma = [&](int place) {
            return static_cast<float>(group[place] - 128) * (video_range ? 255.0F / 224 : 1);
        };
        const auto level = [](float value) { return static_cast<int>(clamped(value + 0.5F, 0.0F, 255.0F)); };
        // In every order the Y bytes are spread as evenly as whole bytes allow.
        const auto coded = static_cast<float>(row[layout.places[0] + (column * layout.samples >> layout.group_shift)]);
        const float grey = video_range ? fmaxf(coded - 16, 0) * (255.0F / 219) : coded;
        const float u = chroma(layout.places[1]);
        const float v = chroma(layout.places[2]);
        const bool bt709 = layout.coding == YuvCoding::video_709;
        return {{level(grey + (bt709 ? 1.5748F : 1.402F) * v),
                 level(grey - (bt709 ? 0.187324F : 0.344136F) * u - (bt709 ? 0.468124F : 0.714136F) * v),
                 level(grey + (bt709 ? 1.8556F : 1.772F) * u)}};
    }
};

SCONCE_HD bool is_finite(float value) { return (same_bits<std::uint32_t>(value) & 0x7F800000U) != 0x7F800000U; }

/// How levels become numbers, which for most recipes lie in 0..1.
struct Levels {
    float low, range;  ///< A range of zero makes every level 0.
};

/// A frame's pixels as floats, so that resizing rounds nothing away.
struct Scaled {
    Camera camera;
    Levels fixed;
    const Levels* measured;  ///< Takes the place of `fixed` unless it is null.
    bool centred, invert;    ///< Centred values are not clipped, and invert about zero.

    SCONCE_HD Channels<float> at(int x, int y) const {
        const Levels levels = measured != nullptr ? *measured : fixed;
        Channels<float> values = unscaled(x, y);
        for (int c = 0; c < 3; ++c) {
            float value = levels.range > 0 ? (values.c[c] - levels.low) / levels.range : 0;
            if (!is_finite(values.c[c])) value = 0;  // the frame is refused, and the network should not fail first
            if (!centred) value = clamped(value, 0.0F, 1.0F);
            values.c[c] = invert ? (centred ? 0.0F : 1.0F) - value : value;
        }
        return values;
    }

    SCONCE_HD Channels<float> unscaled(int x, int y) const {
        if (camera.layout.packing == Packing::real) return camera.floats_at(x, y);
        const Pixel pixel = camera.at(x, y);
        return {{static_cast<float>(pixel.c[0]), static_cast<float>(pixel.c[1]), static_cast<float>(pixel.c[2])}};
    }
};

/// What a first pass in floating point left.
struct Floats {
    const Channels<float>* data;
    int width, first_y;

    SCONCE_HD Channels<float> at(int x, int y) const { return data[std::int64_t{y - first_y} * width + x]; }
};

}  // namespace sconce
