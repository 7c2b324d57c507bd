// From feature maps to patches, from patches to their distances, and from those to heat. All values are floats, and a
// pixel's channels lie side by side.
#pragma once

#include "memory/kernel.hpp"

namespace sconce::patchcore {

/// Writes the weighted sum of some pixels. A grid's x is the channel, and its y the target's pixel.
template <class Taps>
struct Blend {
    Taps taps;
    float* target;
    int target_channels;

    SCONCE_HD void blend(int first, int last, int pixel) const {
        const float* sources[Taps::count];
        float weights[Taps::count];
        taps(pixel, sources, weights);
        float* __restrict sums = target + std::int64_t{pixel} * target_channels;
        for (int channel = first; channel < last; ++channel) sums[channel] = 0;
        for (int tap = 0; tap < Taps::count; ++tap) {
            const float weight = weights[tap];
            const float* __restrict source = sources[tap];
            for (int channel = first; weight != 0 && channel < last; ++channel)
                sums[channel] += weight * source[channel];
        }
    }

    SCONCE_HD void operator()(int x, int y) const { blend(x, x + 1, y); }

    void fill_rows(int width, int first, int last) const {
        for (int y = first; y < last; ++y) blend(0, width, y);
    }
};

struct FeatureMaps {
    const float* data;
    int height, width, channels;

    /// The nearest pixel that lies inside.
    SCONCE_HD const float* at(int image, int y, int x) const {
        return data + ((std::int64_t{image} * height + clamped(y, 0, height - 1)) * width + clamped(x, 0, width - 1)) *
                          channels;
    }
};

/// PyTorch's avg_pool2d(3, 1, 1).
struct PoolTaps {
    static constexpr int count = 9;
    FeatureMaps maps;

    SCONCE_HD void operator()(int pixel, const float** sources, float* weights) const {
        for (int tap = 0; tap < count; ++tap) {
            const int y = pixel / maps.width % maps.height + tap / 3 - 1;
            const int x = pixel % maps.width + tap % 3 - 1;
            sources[tap] = maps.at(pixel / (maps.width * maps.height), y, x);
            weights[tap] = y >= 0 && y < maps.height && x >= 0 && x < maps.width ? 1.0F / count : 0.0F;
        }
    }
};

/// PyTorch's bilinear interpolation to that height and width, with half-pixel centres.
struct ResizeTaps {
    static constexpr int count = 4;
    FeatureMaps maps;
    int height, width;

    SCONCE_HD static float place(int at, int from, int to) {
        return fmaxf((static_cast<float>(at) + 0.5F) * static_cast<float>(from) / static_cast<float>(to) - 0.5F, 0);
    }

    SCONCE_HD void operator()(int pixel, const float** sources, float* weights) const {
        const float y = place(pixel / width % height, maps.height, height);
        const float x = place(pixel % width, maps.width, width);
        const int top = static_cast<int>(y);
        const int left = static_cast<int>(x);
        const float down = y - static_cast<float>(top);
        const float across = x - static_cast<float>(left);
        for (int tap = 0; tap < count; ++tap) {
            sources[tap] = maps.at(pixel / (width * height), top + tap / 2, left + tap % 2);
            weights[tap] = (tap / 2 == 1 ? down : 1 - down) * (tap % 2 == 1 ? across : 1 - across);
        }
    }
};

/// A matrix product that keeps only minima. For patches p and the bank's entries m, a worker finds the least of
/// |m|^2 - 2 p.m in a block of both. A grid's x is the block of entries, and its y that of patches.
///
/// A block's entries lie `blocks` apart, so that neighbouring workers read neighbouring floats.
struct BlockMinima {
    static constexpr int patch_block = 8, entry_block = 8;

    const float* patches;
    const float* bank;  ///< [channels + 1][blocks * entry_block]: -2 m, and in the last row |m|^2.
    int count, channels, blocks;
    float* minima;  ///< [count][blocks]

    SCONCE_HD void operator()(int x, int y) const {
        const std::int64_t stride = std::int64_t{blocks} * entry_block;
        const float* rows[patch_block];
        float sums[patch_block][entry_block];
        for (int p = 0; p < patch_block; ++p) {
            rows[p] = patches + std::int64_t{clamped(y * patch_block + p, 0, count - 1)} * channels;
            for (int e = 0; e < entry_block; ++e) sums[p][e] = bank[channels * stride + x + e * blocks];
        }
        for (int channel = 0; channel < channels; ++channel) {
            float entries[entry_block];
            for (int e = 0; e < entry_block; ++e) entries[e] = bank[channel * stride + x + e * blocks];
            for (int p = 0; p < patch_block; ++p) {
                const float value = rows[p][channel];
                for (int e = 0; e < entry_block; ++e) sums[p][e] += value * entries[e];
            }
        }
        for (int p = 0; p < patch_block; ++p) {
            float least = sums[p][0];
            for (int e = 1; e < entry_block; ++e) least = fminf(least, sums[p][e]);
            if (y * patch_block + p < count) minima[std::int64_t{y * patch_block + p} * blocks + x] = least;
        }
    }
};

/// Folds `term(i)` for every i below `count`, in eight independent runs that a compiler can put into vectors.
template <class Term, class Fold>
SCONCE_HD float fold_terms(int count, float start, Term term, Fold fold) {
    constexpr int lanes = 8;
    float runs[lanes];
    for (float& run : runs) run = start;
    int at = 0;
    for (; at + lanes <= count; at += lanes) {
        for (int lane = 0; lane < lanes; ++lane) runs[lane] = fold(runs[lane], term(at + lane));
    }
    for (; at < count; ++at) start = fold(start, term(at));
    for (const float run : runs) start = fold(start, run);
    return start;
}

template <class Term>
SCONCE_HD float sum_of(int count, Term term) {
    return fold_terms(count, 0.0F, term, [](float a, float b) { return a + b; });
}

SCONCE_HD float distance_between(const float* a, const float* b, int count) {
    return sqrtf(sum_of(count, [a, b](int i) { return (a[i] - b[i]) * (a[i] - b[i]); }));
}

/// Adds |p|^2 to the least of a patch's row of |m|^2 - 2 p.m, and gives the distance. A patch that is not finite gives
/// NaN. A grid's x is the patch.
struct NearestDistance {
    const float* patches;
    const float* rows;
    int channels, row_length;
    float* distances;

    SCONCE_HD void operator()(int x, int /*y*/) const {
        const float* patch = patches + std::int64_t{x} * channels;
        const float* row = rows + std::int64_t{x} * row_length;
        const float own = sum_of(channels, [patch](int i) { return patch[i] * patch[i]; });
        const float least = fold_terms(
            row_length, INFINITY, [row](int i) { return row[i]; }, [](float a, float b) { return b < a ? b : a; });
        distances[x] = own < INFINITY ? sqrtf(fmaxf(own + least, 0)) : NAN;
    }
};

/// The backbone sees a defect from far away, so distances form a hill that is much wider than the defect. This keeps
/// each peak as it is and lowers its slopes, and then scales the result. A grid's y counts through all images.
struct Heat {
    static constexpr int reach = 3;

    FeatureMaps distances;
    float floor, scale;
    float* heat;

    SCONCE_HD void operator()(int x, int y) const {
        const int image = y / distances.height;
        const int row = y % distances.height;
        const float own = *distances.at(image, row, x);
        float peak = own;
        for (int j = -reach; j <= reach; ++j) {
            for (int i = -reach; i <= reach; ++i) {
                const float other = *distances.at(image, row + j, x + i);
                peak = other > peak ? other : peak;
            }
        }
        const float share = peak > 0 ? own / peak : 1;
        const float value = (own * share * share - floor) * scale;
        heat[std::int64_t{y} * distances.width + x] = value < 0 ? 0 : value;
    }
};

/// Doubles a map's height and width. It interpolates, but gives a peak all four of its cells. Otherwise a peak would
/// lie between the frame's pixels, and a score above the threshold could come without a region.
struct KeepPeaks {
    FeatureMaps heat;
    float* doubled;

    SCONCE_HD void operator()(int x, int y) const {
        const int image = y / (2 * heat.height);
        const int row = y / 2 % heat.height;
        const int next_row = row + y % 2 * 2 - 1;
        const int next_column = x / 2 + x % 2 * 2 - 1;
        const float own = *heat.at(image, row, x / 2);
        const float across = *heat.at(image, row, next_column);
        const float down = *heat.at(image, next_row, x / 2);
        const float diagonal = *heat.at(image, next_row, next_column);
        const float highest = fmaxf(fmaxf(own, across), fmaxf(down, diagonal));
        const float share = highest > 0 ? own / highest : 1;
        const float between = (9 * own + 3 * across + 3 * down + diagonal) / 16;
        doubled[std::int64_t{y} * 2 * heat.width + x] = between + (own - between) * share * share * share * share;
    }
};

}  // namespace sconce::patchcore
