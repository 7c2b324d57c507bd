#include "preprocess/measuring.hpp"

#include "memory/launch.hpp"
#include "preprocess/float_levels.hpp"

namespace sconce {
namespace {

struct Measuring {
    Stream& stream;
    Scratch& scratch;
    const Camera& camera;
    int width, height, channels;

    std::uint64_t samples() const { return static_cast<std::uint64_t>(std::int64_t{width} * height * channels); }

    template <class Source>
    void count(const Source& source, Histogram* histogram) const {
        constexpr int run = CountLevels<Source>::run;
        stream.clear(histogram, sizeof(Histogram));
        launch_grid(stream, (width + run - 1) / run, height, CountLevels<Source>{source, width, channels, histogram});
        launch_grid(stream, block_levels, 1, SumBlocks{histogram});
    }

    const Levels* of_integers(bool z_score, const Percentile& low, const Percentile& high) const {
        auto* histogram = scratch.reserve<Histogram>(stream, sizeof(Histogram));
        count(camera, histogram);
        launch_grid(stream, 1, 1, ChooseLevels{histogram, samples(), z_score, low, high});
        return &histogram->levels;
    }

    const Levels* float_percentiles(const Percentile& low, const Percentile& high) const {
        auto* ranks = scratch.reserve<FloatRanks>(stream, sizeof(FloatRanks));
        count(KeyHalves{camera, nullptr}, &ranks->high_halves);
        const auto select = [&](const Percentile& percentile, Selection* found) {
            for (std::uint64_t i = 0; i < (percentile.fraction == 0 ? 1U : 2U); ++i) {
                launch_grid(stream, 1, 1, SelectHalf{&ranks->high_halves, found + i, true, percentile.rank + i});
                count(KeyHalves{camera, found + i}, &ranks->low_halves);
                launch_grid(stream, 1, 1, SelectHalf{&ranks->low_halves, found + i, false, 0});
            }
        };
        select(low, ranks->found[0]);
        select(high, ranks->found[1]);
        launch_grid(stream, 1, 1, ChooseFloatLevels{ranks, low, high});
        return &ranks->levels;
    }

    const Levels* float_z_score() const {
        auto* rows =
            scratch.reserve<Moments>(stream, sizeof(Moments) * static_cast<std::uint64_t>(height) + sizeof(Levels));
        auto* levels = reinterpret_cast<Levels*>(rows + height);
        const SumRows sums{camera, width, channels, rows};
        launch_grid(stream, height, 1, sums);
        launch_grid(stream, 1, 1, ChooseFloatZScore{sums, height, levels});
        return levels;
    }
};

}  // namespace

const Levels* measure_levels(Stream& stream, Scratch& scratch, const InputRecipe& input, const Camera& camera,
                             int width, int height, int channels) {
    const Measuring measuring{stream, scratch, camera, width, height, channels};
    const bool z_score = input.scale == Scale::z_score;
    const Percentile low = Percentile::of(input.bounds[0], measuring.samples());
    const Percentile high = Percentile::of(input.bounds[1], measuring.samples());
    if (camera.layout.packing != Packing::real) return measuring.of_integers(z_score, low, high);
    return z_score ? measuring.float_z_score() : measuring.float_percentiles(low, high);
}

}  // namespace sconce
