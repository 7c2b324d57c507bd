// Resize, normalisation and layout, for one pixel of the input tensor.
#pragma once

#include <type_traits>

#include "preprocess/sources.hpp"

namespace sconce {

constexpr int linear_bits = 11;
constexpr int pillow_bits = 22;

/// A Filter, on the device.
struct Table {
    struct FixedTaps {
        int first, count;
        const std::int32_t* weights;
    };

    const std::int32_t* words;
    int entry_words;

    SCONCE_HD FixedTaps operator[](int index) const {
        const std::int32_t* entry = words + std::int64_t{index} * entry_words;
        return {entry[0], entry[1], entry + 2};
    }
};

// A sampler gives the pixel at (x, y) of the visible part of the resized image.

template <class Source>
struct Pick {
    Source source;
    Table columns, rows;

    SCONCE_HD Pixel operator()(int x, int y) const { return source.at(columns[x].first, rows[y].first); }
};

/// Drops low bits at the same points as OpenCV's 8-bit path, which at the top and bottom weighs one row twice.
template <class Source>
struct Linear {
    Source source;
    Table columns, rows;

    SCONCE_HD Pixel operator()(int x, int y) const {
        const Table::FixedTaps across = columns[x];
        const Table::FixedTaps down = rows[y];
        const int right_weight = across.count > 1 ? across.weights[1] : 0;
        Pixel sum{{2, 2, 2}};
        for (int j = 0; j < 2; ++j) {
            const int row = down.first + j * (down.count - 1);
            const Pixel left = source.at(across.first, row);
            const Pixel right = source.at(across.first + across.count - 1, row);
            for (int c = 0; c < 3; ++c) {
                sum.c[c] += ((left.c[c] * across.weights[0] + right.c[c] * right_weight) >> 4) * down.weights[j] >> 16;
            }
        }
        return {{sum.c[0] >> 2, sum.c[1] >> 2, sum.c[2] >> 2}};
    }
};

/// Both axes at once, with float weights.
template <class Source>
struct Weighted {
    Source source;
    Table columns, rows;

    SCONCE_HD Channels<float> operator()(int x, int y) const {
        const Table::FixedTaps across = columns[x];
        const Table::FixedTaps down = rows[y];
        Channels<float> sum{};
        for (int j = 0; j < down.count; ++j) {
            float row[3] = {};
            for (int i = 0; i < across.count; ++i) {
                const auto pixel = source.at(across.first + i, down.first + j);
                for (int c = 0; c < 3; ++c)
                    row[c] += static_cast<float>(pixel.c[c]) * same_bits<float>(across.weights[i]);
            }
            for (int c = 0; c < 3; ++c) sum.c[c] += row[c] * same_bits<float>(down.weights[j]);
        }
        return sum;
    }
};

template <class Source>
struct Area {
    Weighted<Source> weighted;

    SCONCE_HD Pixel operator()(int x, int y) const {
        const Channels<float> sum = weighted(x, y);
        Pixel mean{};
        for (int c = 0; c < 3; ++c) mean.c[c] = static_cast<int>(clamped(rintf(sum.c[c]), 0.0F, 255.0F));
        return mean;
    }
};

/// Resizes along one axis, and leaves the other coordinate as it is.
template <class Source>
struct PillowPass {
    Source source;
    Table table;
    bool vertical;

    SCONCE_HD Pixel operator()(int x, int y) const {
        const Table::FixedTaps taps = table[vertical ? y : x];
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
template <class Source>
struct FirstPass {
    PillowPass<Source> sampler;
    int first_x, first_y, width;
    std::uint8_t* target;

    SCONCE_HD void operator()(int x, int y) const {
        const Pixel pixel = sampler(first_x + x, first_y + y);
        for (int c = 0; c < 3; ++c)
            target[(std::int64_t{y} * width + x) * 3 + c] = static_cast<std::uint8_t>(pixel.c[c]);
    }

    void fill_rows(int columns, int first, int last) const;  // rows.hpp
};

/// As PillowPass, with float weights and no rounding.
template <class Source, bool vertical>
struct FloatPass {
    Source source;
    Table table;

    SCONCE_HD Channels<float> operator()(int x, int y) const {
        const Table::FixedTaps taps = table[vertical ? y : x];
        Channels<float> sum{};
        for (int i = 0; i < taps.count; ++i) {
            const Channels<float> pixel = vertical ? source.at(x, taps.first + i) : source.at(taps.first + i, y);
            for (int c = 0; c < 3; ++c) sum.c[c] += pixel.c[c] * same_bits<float>(taps.weights[i]);
        }
        return sum;
    }
};

struct FirstFloatPass {
    FloatPass<Scaled, false> sampler;
    int first_y, width;
    Channels<float>* target;

    SCONCE_HD void operator()(int x, int y) const { target[std::int64_t{y} * width + x] = sampler(x, first_y + y); }
};

/// Divides, as torchvision does: multiplying by a reciprocal would change the last bit.
SCONCE_HD float to_unit(int level) { return static_cast<float>(level) / 255; }
SCONCE_HD float to_unit(float value) { return value; }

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
constexpr bool gives_levels = std::is_same_v<std::invoke_result_t<Sampler, int, int>, Pixel>;

template <class Sampler>
struct Compose {
    Sampler sampler;
    Target target;

    SCONCE_HD float normalised(float unit, int c) const { return (unit - target.mean[c]) / target.std[c]; }

    SCONCE_HD void operator()(int x, int y) const {
        const bool inside = x >= target.left && x < target.right && y >= target.top && y < target.bottom;
        const auto pixel = inside ? sampler(x - target.left, y - target.top) : decltype(sampler(0, 0)){};
        for (int c = 0; c < 3; ++c) {
            if (c == target.channels) break;
            const float value = normalised(inside ? to_unit(pixel.c[c]) : to_unit(target.pad), c);
            const std::int64_t at = c * target.channel_stride + y * target.row_stride + x * target.column_stride;
            if (target.half) {
                store(static_cast<Half*>(target.data) + at, value);
            } else {
                store(static_cast<float*>(target.data) + at, value);
            }
        }
    }

    void fill_rows(int columns, int first, int last) const  // rows.hpp
        requires gives_levels<Sampler>;
};

}  // namespace sconce
