// What the kernels of several tasks share.
#pragma once

#include "memory/kernel.hpp"
#include "recipe/recipe.hpp"
#include "task/strips.hpp"

namespace sconce {

SCONCE_HD float sigmoid(float value) { return 1 / (1 + expf(-value)); }

/// The value that `activation` turns into that probability.
inline float before(Activation activation, float probability) {
    return activation == Activation::sigmoid ? std::log(probability / (1 - probability)) : probability;
}

/// Minus infinity is a fair way to rule a class out. NaN and plus infinity are not answers.
SCONCE_HD bool is_unusable(float value) { return !(value < INFINITY); }

/// Orders by value, and equal values by the lower index. Never zero.
SCONCE_HD std::uint64_t order_key(float value, int index) {
    const std::uint32_t bits = value == 0 ? 0 : same_bits<std::uint32_t>(value);
    const std::uint32_t order = (bits >> 31) != 0 ? ~bits : bits | 0x80000000U;
    return std::uint64_t{order} << 32 | static_cast<std::uint32_t>(INT32_MAX - index);
}

SCONCE_HD int index_in(std::uint64_t key) { return INT32_MAX - static_cast<int>(key & INT32_MAX); }

/// From a frame's pixels to the network's output, along one axis, with half-pixel centres.
struct AxisMap {
    struct Taps {
        int low, high;
        float fraction;
    };

    int begin, end;       ///< The frame's pixels that the network saw.
    int origin;           ///< Of the region of interest.
    float scale, offset;  ///< Output cells for each pixel, and the cell at which the origin lies.
    int first, last;      ///< The cells that show the frame, not padding.

    SCONCE_HD bool covers(int pixel) const { return pixel >= begin && pixel < end; }
    SCONCE_HD float centre(int pixel) const { return scale * (static_cast<float>(pixel - origin) + 0.5F) + offset; }
    SCONCE_HD int nearest(int pixel) const { return clamped(static_cast<int>(centre(pixel)), first, last); }

    SCONCE_HD Taps taps(int pixel) const {
        const float at = clamped(centre(pixel) - 0.5F, static_cast<float>(first), static_cast<float>(last));
        const int low = static_cast<int>(at);
        return {low, low < last ? low + 1 : low, at - static_cast<float>(low)};
    }
};

constexpr float full_confidence = 65535;

/// The frame-sized planes that a segmenter fills.
struct MaskPlanes {
    void* mask;
    bool wide;                  ///< Two bytes for each id.
    std::uint16_t* confidence;  ///< Null unless regions are wanted.
    std::int32_t* fault;        ///< Set where the network's output is unusable.
    int width;
    int background;  ///< -1 if there is none.

    SCONCE_HD void put(int x, int y, int id, float probability) const {
        const std::int64_t at = std::int64_t{y} * width + x;
        if (wide) {
            static_cast<std::uint16_t*>(mask)[at] = static_cast<std::uint16_t>(id);
        } else {
            static_cast<std::uint8_t*>(mask)[at] = static_cast<std::uint8_t>(id);
        }
        if (confidence != nullptr) {
            confidence[at] = static_cast<std::uint16_t>(rintf(clamped(probability, 0.0F, 1.0F) * full_confidence));
        }
    }

    SCONCE_HD void put_unseen(int x, int y) const { put(x, y, background < 0 ? 0 : background, 0); }

    /// A run of pixels, with no confidence.
    void put_ids(int x, int y, const int* ids, int count) const {
        const std::int64_t at = std::int64_t{y} * width + x;
        const auto put_as = [&]<class Id>(Id* row) {
            std::transform(ids, ids + count, row + at, [](int id) { return static_cast<Id>(id); });
        };
        if (wide) {
            put_as(static_cast<std::uint16_t*>(mask));
        } else {
            put_as(static_cast<std::uint8_t*>(mask));
        }
        if (confidence != nullptr) std::fill_n(confidence + at, count, std::uint16_t{0});
    }
};

template <class T>
struct Maps {
    const T* data;
    std::int64_t channel_stride, row_stride, column_stride;
    int channels;

    /// A tap of no weight is not read, because zero times minus infinity is NaN.
    static SCONCE_HD float blend(float low, float high, float fraction) {
        return fraction == 0 ? low : (1 - fraction) * low + fraction * high;
    }

    SCONCE_HD float at(int channel, const AxisMap::Taps& x, const AxisMap::Taps& y) const {
        const T* upper = data + channel * channel_stride + y.low * row_stride;
        const T* lower = data + channel * channel_stride + y.high * row_stride;
        const std::int64_t left = x.low * column_stride;
        const std::int64_t right = x.high * column_stride;
        return blend(blend(to_float(upper[left]), to_float(upper[right]), x.fraction),
                     blend(to_float(lower[left]), to_float(lower[right]), x.fraction), y.fraction);
    }
};

}  // namespace sconce
