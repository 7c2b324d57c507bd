// A segmenter's maps to a mask of the frame's size.
#pragma once

#include "task/kernels.hpp"
#include "task/values.hpp"

namespace sconce {

/// Scales the logits to one pixel of the frame, then takes the largest. Scaled logits are never stored.
template <class T>
struct Upscale {
    Maps<T> logits;
    AxisMap columns, rows;
    Activation activation;
    float threshold;       ///< For one channel, before its activation.
    float core_threshold;  ///< Likewise. A pixel that is not above it gets no confidence.
    MaskPlanes planes;

    SCONCE_HD void operator()(int x, int y) const {
        if (!columns.covers(x) || !rows.covers(y)) return planes.put_unseen(x, y);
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
            *planes.fault = 1;
            return planes.put_unseen(x, y);
        }
        if (logits.channels == 1) id = best > threshold ? 1 : 0;
        if (planes.confidence == nullptr || id == planes.background) return planes.put(x, y, id, 0);

        float total = 0;
        for (int channel = 0; activation == Activation::softmax && channel < logits.channels; ++channel)
            total += expf(logits.at(channel, across, down) - best);
        planes.put(x, y, id, probability(id, best, total));
    }

    /// `total` is the sum of a softmax.
    SCONCE_HD float probability(int id, float best, float total) const {
        if (id == 1 && best <= core_threshold) return 0;
        const float own =
            activation == Activation::softmax ? 1 / total : (activation == Activation::sigmoid ? sigmoid(best) : best);
        return logits.channels == 1 && id == 0 ? 1 - own : own;
    }

    void fill_rows(int width, int first, int last) const {
        for_each_unseen(columns, rows, width, first, last, [own = planes](int x, int y) { own.put_unseen(x, y); });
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
        planes.put_ids(strip.first, strip.y, ids, count);
        if (planes.confidence == nullptr) return;

        int found[widest_strip];
        int found_count = 0;
        for (int i = 0; i < count; ++i) {
            found[found_count] = i;
            found_count += ids[i] != planes.background ? 1 : 0;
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
            planes.put(strip.first + i, strip.y, ids[i], probability(ids[i], best[i], totals[k]));
        }
    }
};

/// For a background and one class, which grows from where it wins.
template <class T>
struct UpscalePair {
    Maps<T> logits;
    AxisMap columns, rows;
    Activation activation;
    float grow_threshold;  ///< A probability.
    MaskPlanes planes;

    SCONCE_HD void operator()(int x, int y) const {
        if (!columns.covers(x) || !rows.covers(y)) return planes.put_unseen(x, y);
        const float against = logits.at(0, columns.taps(x), rows.taps(y));
        const float own = logits.at(1, columns.taps(x), rows.taps(y));
        if (is_unusable(against) || is_unusable(own) || fmaxf(against, own) == -INFINITY) {
            *planes.fault = 1;
            return planes.put_unseen(x, y);
        }
        const float probability =
            activation == Activation::none ? own : sigmoid(activation == Activation::softmax ? own - against : own);
        const bool wins = own > against;
        planes.put(x, y, wins || probability > grow_threshold ? 1 : 0,
                   wins ? fmaxf(probability, 1 / full_confidence) : 0);
    }
};

/// Scales the logits to the frame, and then applies their activation. Pixels that the network did not see get zeros.
template <class T>
struct UpscaleProbabilities {
    Maps<T> logits;
    AxisMap columns, rows;
    Activation activation;
    int width;
    std::int64_t plane_size;
    float* probabilities;

    SCONCE_HD float* pixel(int x, int y) const { return probabilities + std::int64_t{y} * width + x; }

    SCONCE_HD void activate(float* first) const {
        const std::int64_t end = logits.channels * plane_size;
        if (activation == Activation::sigmoid) {
            for (std::int64_t at = 0; at < end; at += plane_size) first[at] = sigmoid(first[at]);
        } else if (activation == Activation::softmax) {
            float best = -INFINITY;
            float total = 0;
            for (std::int64_t at = 0; at < end; at += plane_size) best = fmaxf(best, first[at]);
            for (std::int64_t at = 0; at < end; at += plane_size) total += first[at] = expf(first[at] - best);
            for (std::int64_t at = 0; at < end; at += plane_size) first[at] /= total;
        }
    }

    SCONCE_HD void operator()(int x, int y) const {
        const bool seen = columns.covers(x) && rows.covers(y);
        for (int channel = 0; channel < logits.channels; ++channel)
            pixel(x, y)[channel * plane_size] = seen ? logits.at(channel, columns.taps(x), rows.taps(y)) : 0;
        if (seen) activate(pixel(x, y));
    }

    void fill_rows(int count, int first, int last) const {
        for_each_unseen(columns, rows, count, first, last, *this);
        for_each_strip(logits, columns, rows, count, first, last, [&](const Strip& strip) {
            for (int channel = 0; channel < logits.channels; ++channel)
                std::copy_n(strip.values(channel), strip.count, pixel(strip.first, strip.y) + channel * plane_size);
            for (int i = 0; i < strip.count; ++i) activate(pixel(strip.first + i, strip.y));
        });
    }
};

/// For a network that takes the argmax itself.
struct UpscaleIds {
    ValueView ids;
    AxisMap columns, rows;
    int classes;
    MaskPlanes planes;

    SCONCE_HD void operator()(int x, int y) const {
        if (!columns.covers(x) || !rows.covers(y)) return planes.put_unseen(x, y);
        const float id = ids.at(0, rows.nearest(y), columns.nearest(x));
        if (id >= 0 && id < static_cast<float>(classes) && id == floorf(id))
            return planes.put(x, y, static_cast<int>(id), 1.0F);
        *planes.fault = 1;
        planes.put_unseen(x, y);
    }
};

/// Compares each class with the threshold by itself. The mask gets the best of those that pass.
template <class T>
struct UpscaleLayers {
    Maps<T> logits;
    AxisMap columns, rows;
    Activation activation;
    float threshold, core_threshold;  ///< As in Upscale.
    MaskPlanes planes;
    MaskPlanes layers;  ///< One plane for each class, below each other. Its mask is null unless regions are wanted.
    int height;

    SCONCE_HD void operator()(int x, int y) const {
        const bool seen = columns.covers(x) && rows.covers(y);
        const AxisMap::Taps across = columns.taps(x);
        const AxisMap::Taps down = rows.taps(y);
        int id = planes.background;
        float best = threshold;
        for (int channel = 0; channel < logits.channels; ++channel) {
            const float value = seen ? logits.at(channel, across, down) : -INFINITY;
            if (is_unusable(value)) *planes.fault = 1;
            const bool passes = value > threshold && channel != planes.background;
            if (passes && value > best) {
                id = channel;
                best = value;
            }
            if (layers.mask == nullptr) continue;
            const float probability =
                !passes || value <= core_threshold ? 0 : (activation == Activation::sigmoid ? sigmoid(value) : value);
            layers.put(x, channel * height + y, passes ? channel : planes.background, probability);
        }
        planes.put(x, y, id, 0);
    }
};

}  // namespace sconce
