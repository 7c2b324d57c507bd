#include "runtime/seams.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace sconce {
namespace {

/// One difference stands out from another if it is so many times as large.
constexpr double distinct = 3;

/// A network that rounds its sizes up or down still has a cell for each power of two.
int cell_of(int pixels, int cells) {
    for (int cell = 1; cell <= 2 * pixels / cells; cell *= 2) {
        if (std::abs(cell * cells - pixels) < cell) return cell;
    }
    return std::max((pixels + cells / 2) / cells, 1);
}

class SeamGauge {
public:
    SeamGauge(const Program& program, Stream& stream, Seams& seams)
        : program_(program),
          stream_(stream),
          seams_(seams),
          tile_(seams.tile),
          side_(std::min(tile_.window.size[0], tile_.window.size[1])),
          exact_(tile_.rounding * (program.settings.half || tile_.is_whole_numbers ? 2 : 10)) {}

    void run() {
        for (std::size_t axis = 0; axis < 2; ++axis) {
            const auto [before, after] = border_of(program_.recipe, axis);
            seams_.cell[axis] = cell_of(tile_.window.size[axis] - before - after, tile_.cells[axis]);
        }
        const int cell = std::lcm(seams_.cell[0], seams_.cell[1]);
        const bool is_contained = in_the_middle({tile_.window.size, {}, std::max(side_ / 16, 1)}) <= exact_;
        if (is_contained) find_stride(cell);
        const int given = std::lcm(program_.recipe.input->stride, cell);
        int stride = seams_.stride > 0 ? seams_.stride : (given <= side_ / 2 ? given : cell);
        seams_.profiles = profiles_at(stride);
        if (seams_.stride == 0) stride = try_larger_stride(stride);

        bool is_local = is_contained && seams_.valley() <= exact_;
        if (!is_local && seams_.valley() > 0.01 * tile_.spread) is_local = measure_on_long_strips(stride);
        if (is_local && seams_.stride == 0) seams_.stride = stride;
        const bool fades = seams_.valley() <= 0.05 * tile_.swing;
        seams_.context = is_local ? Context::local : (fades ? Context::fading : Context::global);
    }

private:
    /// A map that is mostly flat needs more cells to show a difference.
    int window_of(int cells) const { return std::max(cells / (tile_.is_varied ? 8 : 4), 2); }

    double in_the_middle(const Window& window) const {
        const std::vector<double> found =
            differences(tile_, sample_window(program_, stream_, window), seams_.cell, 0, window_of(tile_.cells[1]));
        return largest_inside(found, (static_cast<int>(found.size()) - window_of(tile_.cells[0])) / 2);
    }

    double shifted(int by) {
        if (!seams_.by_shift.contains(by)) seams_.by_shift[by] = in_the_middle({tile_.window.size, {by, by}});
        return seams_.by_shift[by];
    }

    void find_stride(int cell) {
        constexpr int longest = 128;
        int best = 0;
        const auto is_exact = [&](int by) {
            if (best == 0 || shifted(by) * distinct < shifted(best)) best = by;
            return shifted(by) <= tile_.rounding;
        };
        bool found = false;
        for (int by = cell; by <= std::min(side_ / 2, longest) && !found; by *= 2) found = is_exact(by);
        // With another factor the search goes downward, so that one run rules that factor out.
        for (const int factor : {3, 5, 7}) {
            if (best > 0 && shifted(best) <= exact_) break;
            int by = factor * cell *
                     static_cast<int>(std::bit_floor<unsigned>(std::min(side_ / 3, longest) / factor / cell));
            for (; by >= factor * cell && is_exact(by); by /= 2) best = by;
        }
        if (best > 0 && shifted(best) <= exact_) seams_.stride = best;
    }

    /// The shift is an odd multiple of the stride, so that it is no multiple of a longer one.
    SeamProfile profile_of(const MapSample& first, std::size_t axis, int stride) const {
        Window window = first.window;
        window.start[axis] = (std::max(window.size[axis] / 4 / stride - 1, 0) | 1) * stride;
        const auto [before, after] = border_of(program_.recipe, axis);
        const int cell = seams_.cell[axis];
        return {differences(first, sample_window(program_, stream_, window), seams_.cell, axis), cell,
                std::max(before, after), first.is_whole_numbers ? 0 : cell / 2, std::max(first.cells[axis] / 16, 2)};
    }

    std::array<SeamProfile, 2> profiles_at(int stride) const {
        return {profile_of(tile_, 0, stride), profile_of(tile_, 1, stride)};
    }

    int try_larger_stride(int stride) {
        const int larger = std::lcm(stride, side_ >= 256 ? 64 : 32);
        if (larger == stride || larger > side_ / 2 || seams_.valley() <= exact_) return stride;
        const SeamProfile columns = profile_of(tile_, 0, larger);
        if (columns.valley() * distinct >= seams_.profiles[0].valley()) return stride;
        seams_.by_shift[stride] = seams_.valley();
        seams_.profiles = {columns, profile_of(tile_, 1, larger)};
        seams_.better_stride = larger;
        return larger;
    }

    /// Tells a reach that is longer than a tile can show from one that has no end. A strip has a tile's pixels.
    bool measure_on_long_strips(int stride) {
        std::array<SeamProfile, 2> profiles;
        for (std::size_t axis = 0; axis < 2; ++axis) {
            Window window{tile_.window.size};
            window.size[axis] *= 4;
            const auto [before, after] = border_of(program_.recipe, 1 - axis);
            window.size[1 - axis] -= (window.size[1 - axis] - before - after) * 3 / 4 / 32 * 32;
            const std::optional<MapSample> strip = try_window(program_, stream_, window);
            if (!strip || strip->cells[axis] < 3 * tile_.cells[axis]) return false;
            profiles[axis] = profile_of(*strip, axis, stride);
            if (profiles[axis].valley() > exact_) return false;
        }
        seams_.profiles = std::move(profiles);
        return true;
    }

    const Program& program_;
    Stream& stream_;
    Seams& seams_;
    const MapSample& tile_;
    int side_;
    double exact_;  ///< The most that the rounding of a deep network adds up to.
};

}  // namespace

double SeamProfile::valley() const {
    return largest_inside(differences, (static_cast<int>(differences.size()) - window) / 2);
}

double SeamProfile::at(int margin) const {
    if (margin < border + blend) return INFINITY;
    return std::max(largest_inside(differences, (margin - border - blend) / cell), valley());
}

int SeamProfile::margin_for(double limit) const {
    const double allowed = std::max(limit, distinct * valley());
    int margin = border + blend;
    while (at(margin) > allowed) margin += cell;
    return margin;
}

Seams measure_seams(const Program& program, Stream& stream, MapSample tile) {
    Seams seams{.tile = std::move(tile)};
    SeamGauge(program, stream, seams).run();
    return seams;
}

}  // namespace sconce
