// Top-k, and upscaling with argmax.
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

struct Ranked {
    std::int32_t id;
    float score;  ///< NaN if the row holds an unusable value.
    float value;  ///< Before the activation.
};

/// One team for each row. Every round finds the largest key below the last one.
template <class T>
struct TopK {
    const T* logits;
    std::int64_t row_stride, class_stride;
    int classes, k;
    Activation activation;
    Ranked* ranked;

    SCONCE_HD float at(int row, int id) const { return to_float(logits[row * row_stride + id * class_stride]); }

#ifdef __CUDACC__
#pragma nv_exec_check_disable
#endif
    template <class Team>
    SCONCE_HD void operator()(Team& team, int row) const {
        std::uint64_t last = UINT64_MAX;
        float best = 0;
        float total = 0;
        for (int place = 0; place < k; ++place) {
            std::uint64_t found = 0;
            for (int id = team.rank(); id < classes; id += team.size()) {
                const std::uint64_t candidate = order_key(at(row, id), id);
                if (candidate < last && candidate > found) found = candidate;
            }
            last = team.largest(found);
            const int winner = index_in(last);
            const float value = at(row, winner);
            if (place == 0) {
                best = value;
                for (int id = team.rank(); id < classes; id += team.size()) total += expf(at(row, id) - best);
                total = team.sum(total);  // NaN if any value is unusable
            }
            const float score = activation == Activation::softmax   ? expf(value - best) / total
                                : activation == Activation::sigmoid ? sigmoid(value)
                                                                    : value;
            if (team.rank() == 0)
                ranked[std::int64_t{row} * k + place] = {winner, is_unusable(total) ? NAN : score, value};
        }
    }
};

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
struct Canvas {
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

/// Scales the logits to one pixel of the frame, then takes the largest. Scaled logits are never stored.
template <class T>
struct Upscale {
    Maps<T> logits;
    AxisMap columns, rows;
    Activation activation;
    float threshold;  ///< For one channel, before its activation.
    Canvas canvas;

    SCONCE_HD void operator()(int x, int y) const {
        if (!columns.covers(x) || !rows.covers(y)) return canvas.put_unseen(x, y);
        const AxisMap::Taps across = columns.taps(x);
        const AxisMap::Taps down = rows.taps(y);
        int id = 0;
        float best = -INFINITY;
        bool unusable = false;
        for (int channel = 0; channel < logits.channels; ++channel) {
            const float value = logits.at(channel, across, down);
            unusable |= is_unusable(value);
            id = value > best ? channel : id;
            best = value > best ? value : best;
        }
        if (unusable || (logits.channels > 1 && best == -INFINITY)) {
            *canvas.fault = 1;
            return canvas.put_unseen(x, y);
        }
        if (logits.channels == 1) id = best > threshold ? 1 : 0;
        if (canvas.confidence == nullptr || id == canvas.background) return canvas.put(x, y, id, 0);

        float total = 0;
        for (int channel = 0; activation == Activation::softmax && channel < logits.channels; ++channel)
            total += expf(logits.at(channel, across, down) - best);
        canvas.put(x, y, id, probability(id, best, total));
    }

    /// `total` is the sum of a softmax.
    SCONCE_HD float probability(int id, float best, float total) const {
        const float own =
            activation == Activation::softmax ? 1 / total : (activation == Activation::sigmoid ? sigmoid(best) : best);
        return logits.channels == 1 && id == 0 ? 1 - own : own;
    }

    void fill_rows(int width, int first, int last) const {
        for_each_unseen(columns, rows, width, first, last, [own = canvas](int x, int y) { own.put_unseen(x, y); });
        for_each_strip(logits, columns, rows, width, first, last, [&](const Strip& strip) { fill_strip(strip); });
    }

    void fill_strip(const Strip& strip) const {
        const int count = strip.count;
        int ids[widest_strip];
        float best[widest_strip];
        std::fill_n(ids, count, 0);
        std::fill_n(best, count, -INFINITY);
        int unusable = 0;
        for (int channel = 0; channel < logits.channels; ++channel) {
            const float* values = strip.values(channel);
            for (int i = 0; i < count; ++i) {
                // Compilers vectorise a choice by bits, and not one by ?:.
                const int wins = -static_cast<int>(values[i] > best[i]);
                ids[i] = (channel & wins) | (ids[i] & ~wins);
                best[i] = same_bits<float>((same_bits<int>(values[i]) & wins) | (same_bits<int>(best[i]) & ~wins));
                unusable |= static_cast<int>(is_unusable(values[i]));
            }
        }
        if (logits.channels > 1) {
            for (int i = 0; i < count; ++i) unusable += static_cast<int>(best[i] == -INFINITY);
        }
        if (unusable != 0) {
            for (int i = 0; i < count; ++i) (*this)(strip.first + i, strip.y);
            return;
        }
        for (int i = 0; logits.channels == 1 && i < count; ++i) ids[i] = best[i] > threshold ? 1 : 0;
        canvas.put_ids(strip.first, strip.y, ids, count);
        if (canvas.confidence == nullptr) return;

        int found[widest_strip];
        int found_count = 0;
        for (int i = 0; i < count; ++i) {
            found[found_count] = i;
            found_count += ids[i] != canvas.background ? 1 : 0;
        }
        float totals[widest_strip];
        std::fill_n(totals, found_count, 0.0F);
        for (int channel = 0; activation == Activation::softmax && found_count > 0 && channel < logits.channels;
             ++channel) {
            const float* values = strip.values(channel);
            for (int k = 0; k < found_count; ++k) totals[k] += expf(values[found[k]] - best[found[k]]);
        }
        for (int k = 0; k < found_count; ++k) {
            const int i = found[k];
            canvas.put(strip.first + i, strip.y, ids[i], probability(ids[i], best[i], totals[k]));
        }
    }
};

}  // namespace sconce
