// Checking and measuring a frame of floats, without leaving the device. The order of the workers does not show in any
// result.
#pragma once

#include "preprocess/histogram.hpp"

namespace sconce {

struct FlagNonFinite {
    Camera camera;
    std::uint32_t* flag;

    SCONCE_HD void operator()(int x, int y) const {
        const Channels<float> pixel = camera.floats_at(x, y);
        if (!is_finite(pixel.c[0]) || !is_finite(pixel.c[1]) || !is_finite(pixel.c[2])) set_flag(flag);
    }
};

/// The search for the sample at one rank, by radix selection. A float's key is its bits, changed so that keys and
/// floats have the same order. One histogram gives the key's high half, and a second its low half.
struct Selection {
    std::uint64_t rank;  ///< Among the samples that have this high half.
    std::uint32_t key;

    static SCONCE_HD std::uint32_t key_of(float value) {
        const auto bits = same_bits<std::uint32_t>(value);
        return bits >> 31 != 0 ? ~bits : bits | 1U << 31;
    }
    SCONCE_HD float value() const { return same_bits<float>(key >> 31 != 0 ? key & ~(1U << 31) : ~key); }
};

struct FloatRanks {
    Histogram high_halves, low_halves;
    Selection found[2][2];  ///< For each of two percentiles, the ranks on either side.
    Levels levels;
};

/// A source of levels: the high half of each key, or the low half of those whose high half `within` has found.
struct KeyHalves {
    Camera camera;
    const Selection* within;

    SCONCE_HD Pixel at(int x, int y) const {
        const Channels<float> pixel = camera.floats_at(x, y);
        Pixel halves{};
        for (int c = 0; c < 3; ++c) {
            const std::uint32_t key = Selection::key_of(pixel.c[c]);
            halves.c[c] = static_cast<int>(within == nullptr ? key >> 16 : key & 0xFFFF);
            if (within != nullptr && key >> 16 != within->key) halves.c[c] = -1;
        }
        return halves;
    }
};

/// For one worker. Adds the next half to the key.
struct SelectHalf {
    const Histogram* histogram;
    Selection* selection;
    bool starts;
    std::uint64_t rank;  ///< To start with.

    SCONCE_HD void operator()(int /*x*/, int /*y*/) const {
        if (starts) *selection = {rank, 0};
        selection->key = selection->key << 16 | static_cast<std::uint32_t>(histogram->find(selection->rank));
    }
};

/// For one worker.
struct ChooseFloatLevels {
    FloatRanks* ranks;
    Percentile low, high;

    SCONCE_HD void operator()(int /*x*/, int /*y*/) const {
        const auto value = [](const Percentile& percentile, const Selection* found) {
            return percentile.among(
                [&](std::uint64_t rank) { return static_cast<double>(found[rank - percentile.rank].value()); });
        };
        ranks->levels = levels_between(value(low, ranks->found[0]), value(high, ranks->found[1]));
    }
};

/// Of the samples' distances from the first sample, so that a large offset costs no precision.
struct Moments {
    double sum, squares;
};

/// A worker for each row.
struct SumRows {
    Camera camera;
    int width, channels;
    Moments* rows;

    SCONCE_HD void operator()(int y, int /*unused*/) const {
        const double origin = camera.floats_at(0, 0).c[0];
        Moments total{};
        for (int x = 0; x < width; ++x) {
            const Channels<float> pixel = camera.floats_at(x, y);
            for (int c = 0; c < 3; ++c) {
                const double distance = c < channels ? pixel.c[c] - origin : 0;
                total = {total.sum + distance, total.squares + distance * distance};
            }
        }
        rows[y] = total;
    }
};

/// For one worker.
struct ChooseFloatZScore {
    SumRows summed;
    int height;
    Levels* levels;

    SCONCE_HD void operator()(int /*x*/, int /*y*/) const {
        Moments total{};
        for (int y = 0; y < height; ++y)
            total = {total.sum + summed.rows[y].sum, total.squares + summed.rows[y].squares};
        const double count = static_cast<double>(summed.width) * height * summed.channels;
        const double mean = total.sum / count;
        *levels = {static_cast<float>(summed.camera.floats_at(0, 0).c[0] + mean),
                   static_cast<float>(sqrt(fmax(total.squares / count - mean * mean, 0.0)))};
    }
};

}  // namespace sconce
