// The arithmetic of torchvision's nms and roi_align.
#pragma once

#include "memory/kernel.hpp"

namespace sconce {

/// For boxes in order of score: which later boxes each of some overlaps, as bits.
struct OverlapBits {
    static constexpr int word_bits = 64;

    const Corners* boxes;
    int count, first, words;
    double limit;
    std::uint64_t* bits;

    SCONCE_HD void operator()(int word, int row) const {
        const int own = first + row;
        const Corners box = boxes[own];
        const int begin = word * word_bits;
        std::uint64_t found = 0;
        for (int other = begin > own ? begin : own + 1; other < begin + word_bits && other < count; ++other) {
            if (box.overlaps(boxes[other], limit)) found |= std::uint64_t{1} << (other - begin);
        }
        bits[std::int64_t{row} * words + word] = found;
    }
};

/// A worker averages one bin of one region for several channels, which share the samples' places and weights.
template <class T>
struct RoiAlign {
    static constexpr int group = 16;

    struct RoiTaps {
        int low, high;
        float fraction;
        bool inside;
    };

    /// One bin along one axis.
    struct Bin {
        float start, size;
        int samples, limit;

        /// A sample up to a cell outside the map reads its edge, and one further out counts as zero.
        SCONCE_HD RoiTaps taps(int sample) const {
            const float place = start + (static_cast<float>(sample) + 0.5F) * size / static_cast<float>(samples);
            if (!(place >= -1 && place <= static_cast<float>(limit))) return {0, 0, 0, false};
            const float at = clamped(place, 0.0F, static_cast<float>(limit - 1));
            const int low = static_cast<int>(at);
            return {low, low < limit - 1 ? low + 1 : low, at - static_cast<float>(low), true};
        }
    };

    const T* input;
    std::int64_t image_stride, channel_stride, row_stride, column_stride;
    int images, channels, height, width;
    const float* regions;  ///< Each is an image's index and four corners.
    float scale;
    int bins_down, bins_across, sampling;
    bool aligned;
    T* output;

    SCONCE_HD Bin bin(float from, float to, int index, int bins, int limit) const {
        // So that a region of absurd size cannot hold a lane up.
        constexpr float most_samples = 4096;
        const float start = from * scale - (aligned ? 0.5F : 0);
        const float length = to * scale - (aligned ? 0.5F : 0) - start;
        const float size = (aligned ? length : fmaxf(length, 1)) / static_cast<float>(bins);
        const int samples = sampling > 0 ? sampling : static_cast<int>(fminf(fmaxf(ceilf(size), 0), most_samples));
        return {start + static_cast<float>(index) * size, size, samples, limit};
    }

    SCONCE_HD void add_sample(const T* first, const RoiTaps& x, const RoiTaps& y, int count,
                              float (&sums)[group]) const {
        const T* upper = first + y.low * row_stride;
        const T* lower = first + y.high * row_stride;
        for (int c = 0; c < group; ++c) {
            if (c == count) break;
            const std::int64_t left = c * channel_stride + x.low * column_stride;
            const std::int64_t right = c * channel_stride + x.high * column_stride;
            sums[c] += (1 - y.fraction) * (1 - x.fraction) * to_float(upper[left]) +
                       (1 - y.fraction) * x.fraction * to_float(upper[right]) +
                       y.fraction * (1 - x.fraction) * to_float(lower[left]) +
                       y.fraction * x.fraction * to_float(lower[right]);
        }
    }

    SCONCE_HD void operator()(int work, int index) const {
        const int bins = bins_down * bins_across;
        const int place = work % bins;
        const int channel = work / bins * group;
        const int count = channels - channel < group ? channels - channel : group;
        const float* region = regions + std::int64_t{index} * 5;
        const Bin across = bin(region[1], region[3], place % bins_across, bins_across, width);
        const Bin down = bin(region[2], region[4], place / bins_across, bins_down, height);
        const bool has_image = region[0] >= 0 && region[0] < static_cast<float>(images);

        float sums[group] = {};
        for (int j = 0; has_image && j < down.samples; ++j) {
            const T* first = input + static_cast<int>(region[0]) * image_stride + channel * channel_stride;
            const RoiTaps y = down.taps(j);
            for (int i = 0; y.inside && i < across.samples; ++i) {
                const RoiTaps x = across.taps(i);
                if (x.inside) add_sample(first, x, y, count, sums);
            }
        }
        const float samples = fmaxf(static_cast<float>(down.samples) * static_cast<float>(across.samples), 1);
        for (int c = 0; c < group; ++c) {
            if (c == count) break;
            store(output + (std::int64_t{index} * channels + channel + c) * bins + place,
                  has_image ? sums[c] / samples : NAN);
        }
    }
};

}  // namespace sconce
