// Scaling each image by its own levels, without leaving the device. Counts are integers, so the order of the
// workers does not show in the result.
#pragma once

#include "preprocess/sources.hpp"

namespace sconce {

/// 65,536 levels, as this many blocks of this many.
constexpr int block_levels = 256;

struct Histogram {
    struct Block {
        std::uint64_t count, sum, squares;
    };

    std::uint32_t counts[block_levels * block_levels];
    Block blocks[block_levels];
    Levels levels;

    /// The level at `rank` among all samples in order. It leaves in `rank` the place among the samples of that level.
    SCONCE_HD int find(std::uint64_t& rank) const {
        int block = 0;
        for (; block < block_levels - 1 && rank >= blocks[block].count; ++block) rank -= blocks[block].count;
        int level = block * block_levels;
        for (; level < (block + 1) * block_levels - 1 && rank >= counts[level]; ++level) rank -= counts[level];
        return level;
    }
};

/// Lies between the two nearest ranks, as NumPy's default.
struct Percentile {
    std::uint64_t rank;
    double fraction;  ///< Of the way to the next rank, which is there unless this is zero.

    static Percentile of(double percent, std::uint64_t samples) {
        const double place = percent / 100 * static_cast<double>(samples - 1);
        return {static_cast<std::uint64_t>(place), place - std::floor(place)};
    }

    template <class Ranked>
    SCONCE_HD double among(const Ranked& ranked) const {
        const double below = ranked(rank);
        return fraction == 0 ? below : below + fraction * (ranked(rank + 1) - below);
    }
};

SCONCE_HD Levels levels_between(double low, double high) {
    return {static_cast<float>(low), static_cast<float>(high - low)};
}

/// Each worker takes a short run of a row, so that a flat background is few additions to its one counter.
/// A negative level is not counted.
template <class Source>
struct CountLevels {
    static constexpr int run = 16;

    Source source;
    int width, channels;
    Histogram* histogram;

    SCONCE_HD void operator()(int part, int y) const {
        int level = 0;
        std::uint32_t count = 0;
        for (int x = part * run; x < width && x < (part + 1) * run; ++x) {
            const Pixel pixel = source.at(x, y);
            for (int c = 0; c < 3; ++c) {
                if (c == channels) break;
                if (pixel.c[c] < 0) continue;
                if (pixel.c[c] != level && count > 0) add_atomically(&histogram->counts[level], count);
                count = pixel.c[c] == level ? count + 1 : 1;
                level = pixel.c[c];
            }
        }
        if (count > 0) add_atomically(&histogram->counts[level], count);
    }
};

struct SumBlocks {
    Histogram* histogram;

    SCONCE_HD void operator()(int block, int /*y*/) const {
        Histogram::Block total{};
        for (int level = block * block_levels; level < (block + 1) * block_levels; ++level) {
            const std::uint64_t count = histogram->counts[level];
            const auto value = static_cast<std::uint64_t>(level);
            total = {total.count + count, total.sum + count * value, total.squares + count * value * value};
        }
        histogram->blocks[block] = total;
    }
};

/// For one worker.
struct ChooseLevels {
    Histogram* histogram;
    std::uint64_t samples;
    bool z_score;
    Percentile low, high;  ///< Otherwise these.

    SCONCE_HD void operator()(int /*x*/, int /*y*/) const {
        if (!z_score) {
            const auto ranked = [&](std::uint64_t rank) { return static_cast<double>(histogram->find(rank)); };
            histogram->levels = levels_between(low.among(ranked), high.among(ranked));
            return;
        }
        std::uint64_t sum = 0;
        std::uint64_t squares = 0;
        for (const Histogram::Block& block : histogram->blocks) {
            sum += block.sum;
            squares += block.squares;
        }
        // About the whole part of the mean the squares are small, and exact even where the terms wrap around.
        const std::uint64_t whole = sum / samples;
        const auto count = static_cast<double>(samples);
        const double rest = static_cast<double>(sum % samples) / count;
        const double variance =
            static_cast<double>(squares - 2 * whole * sum + samples * whole * whole) / count - rest * rest;
        histogram->levels = {static_cast<float>(static_cast<double>(whole) + rest), static_cast<float>(sqrt(variance))};
    }
};

}  // namespace sconce
