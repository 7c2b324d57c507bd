// Colour, resize, normalisation and layout, for one pixel of the input tensor.
#pragma once

#include "memory/kernel.hpp"

namespace sconce {

constexpr int linear_bits = 11;
constexpr int pillow_bits = 22;

/// The network's channels, in its order. For grey all three are equal.
struct Pixel {
    int c[3];
};

/// How red, green and blue weigh in grey, in 16 bits. The libraries round differently.
struct Luma {
    int red, green, blue;
};
constexpr Luma pillow_luma{19595, 38470, 7471};
constexpr Luma opencv_luma{2 * 9798, 2 * 19235, 2 * 3735};

struct Source {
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
        if (!to_grey) return pixel;
        const int grey = (pixel.c[0] * luma.red + pixel.c[1] * luma.green + pixel.c[2] * luma.blue + 0x8000) >> 16;
        return {{grey, grey, grey}};
    }
};

/// A Filter, on the device.
struct Table {
    struct Entry {
        int first, count;
        const std::int32_t* weights;
    };

    const std::int32_t* words;
    int entry_words;

    SCONCE_HD Entry operator[](int index) const {
        const std::int32_t* entry = words + std::int64_t{index} * entry_words;
        return {entry[0], entry[1], entry + 2};
    }
};

// A sampler gives the pixel at (x, y) of the visible part of the resized image.

struct Pick {
    Source source;
    Table columns, rows;

    SCONCE_HD Pixel operator()(int x, int y) const { return source.at(columns[x].first, rows[y].first); }
};

/// Drops low bits at the same points as OpenCV's 8-bit path.
struct Linear {
    Source source;
    Table columns, rows;

    SCONCE_HD Pixel operator()(int x, int y) const {
        const Table::Entry across = columns[x];
        const Table::Entry down = rows[y];
        const int right_weight = across.count > 1 ? across.weights[1] : 0;
        Pixel sum{{2, 2, 2}};
        for (int j = 0; j < down.count; ++j) {
            const Pixel left = source.at(across.first, down.first + j);
            const Pixel right = source.at(across.first + across.count - 1, down.first + j);
            for (int c = 0; c < 3; ++c) {
                sum.c[c] += ((left.c[c] * across.weights[0] + right.c[c] * right_weight) >> 4) * down.weights[j] >> 16;
            }
        }
        return {{sum.c[0] >> 2, sum.c[1] >> 2, sum.c[2] >> 2}};
    }
};

struct Area {
    Source source;
    Table columns, rows;

    SCONCE_HD Pixel operator()(int x, int y) const {
        const Table::Entry across = columns[x];
        const Table::Entry down = rows[y];
        float sum[3] = {};
        for (int j = 0; j < down.count; ++j) {
            float row[3] = {};
            for (int i = 0; i < across.count; ++i) {
                const Pixel pixel = source.at(across.first + i, down.first + j);
                for (int c = 0; c < 3; ++c)
                    row[c] += static_cast<float>(pixel.c[c]) * same_bits<float>(across.weights[i]);
            }
            for (int c = 0; c < 3; ++c) sum[c] += row[c] * same_bits<float>(down.weights[j]);
        }
        Pixel mean{};
        for (int c = 0; c < 3; ++c) mean.c[c] = static_cast<int>(clamped(rintf(sum[c]), 0.0F, 255.0F));
        return mean;
    }
};

/// Resizes along one axis, and leaves the other coordinate as it is.
struct PillowPass {
    Source source;
    Table table;
    bool vertical;

    SCONCE_HD Pixel operator()(int x, int y) const {
        const Table::Entry taps = table[vertical ? y : x];
        constexpr int half = 1 << (pillow_bits - 1);
        Pixel sum{{half, half, half}};
        for (int i = 0; i < taps.count; ++i) {
            const Pixel pixel = vertical ? source.at(x, taps.first + i) : source.at(taps.first + i, y);
            for (int c = 0; c < 3; ++c) sum.c[c] += pixel.c[c] * taps.weights[i];
        }
        for (int& value : sum.c) value = clamped(value >> pillow_bits, 0, 255);
        return sum;
    }
};

/// Keeps the result of Pillow's first pass, from (first_x, first_y) on, as three bytes a pixel.
struct FirstPass {
    PillowPass sampler;
    int first_x, first_y, width;
    std::uint8_t* target;

    SCONCE_HD void operator()(int x, int y) const {
        const Pixel pixel = sampler(first_x + x, first_y + y);
        for (int c = 0; c < 3; ++c)
            target[(std::int64_t{y} * width + x) * 3 + c] = static_cast<std::uint8_t>(pixel.c[c]);
    }
};

/// One image of the input tensor, and the part of it that shows the frame.
struct Target {
    void* data;
    bool half;
    int channels;
    std::int64_t channel_stride, row_stride, column_stride;
    int left, top, right, bottom;
    int pad;
    float mean[3], std[3];
};

template <class Sampler>
struct Compose {
    Sampler sampler;
    Target target;

    SCONCE_HD void operator()(int x, int y) const {
        const bool inside = x >= target.left && x < target.right && y >= target.top && y < target.bottom;
        const Pixel pixel =
            inside ? sampler(x - target.left, y - target.top) : Pixel{{target.pad, target.pad, target.pad}};
        for (int c = 0; c < 3; ++c) {
            if (c == target.channels) break;
            // Two divisions, as in torchvision: multiplying by reciprocals would change the last bit.
            const float value = (static_cast<float>(pixel.c[c]) / 255 - target.mean[c]) / target.std[c];
            const std::int64_t at = c * target.channel_stride + y * target.row_stride + x * target.column_stride;
            if (target.half) {
                store(static_cast<Half*>(target.data) + at, value);
            } else {
                store(static_cast<float*>(target.data) + at, value);
            }
        }
    }
};

}  // namespace sconce
