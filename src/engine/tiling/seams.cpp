#include "tiling/seams.hpp"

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
    SeamGauge(const LoadedModel& model, Stream& stream, Seams& seams)
        : model_(model),
          stream_(stream),
          seams_(seams),
          tile_(seams.tile),
          side_(std::min(tile_.window.size[0], tile_.window.size[1])),
          exact_(tile_.rounding * (model.settings.is_coarse() || tile_.is_whole_numbers ? 2 : 10)) {}

    void run() {
        for (std::size_t axis = 0; axis < 2; ++axis) {
            const auto [before, after] = border_of(model_.recipe, axis);
            seams_.cell[axis] = cell_of(tile_.window.size[axis] - before - after, tile_.cells[axis]);
        }
        const int cell = std::lcm(seams_.cell[0], seams_.cell[1]);
        const bool is_contained = in_the_middle({tile_.window.size, {}, std::max(side_ / 16, 1)}) <= exact_;
        const int found = is_contained ? find_stride(cell) : 0;
        const int given = std::lcm(model_.recipe.input->stride, cell);
        seams_.is_stride_shortest = found > 0;
        confirm_stride(found > 0 ? found : (given <= side_ / 2 ? given : cell));

        bool is_local = is_contained && seams_.valley() <= exact_;
        if (!is_local && seams_.valley() > 0.01 * tile_.spread) is_local = measure_on_long_strips();
        const bool fades = seams_.valley() <= 0.05 * tile_.swing;
        seams_.context = is_local ? Context::local : (fades ? Context::fading : Context::global);
    }

private:
    /// A map that is mostly flat needs more cells to show a difference.
    int window_of(int cells) const { return std::max(cells / (tile_.is_varied ? 8 : 4), 2); }

    double in_the_middle(const ProbeWindow& window) const {
        const std::vector<double> found =
            differences(tile_, sample_window(model_, stream_, window), seams_.cell, 0, window_of(tile_.cells[1]));
        return largest_inside(found, (static_cast<int>(found.size()) - window_of(tile_.cells[0])) / 2);
    }

    double shifted(int by) {
        if (!seams_.by_shift.contains(by)) seams_.by_shift[by] = in_the_middle({tile_.window.size, {by, by}});
        return seams_.by_shift[by];
    }

    /// The shortest shift that leaves the middle of the map as it is, or zero.
    int find_stride(int cell) {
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
        return best > 0 && shifted(best) <= exact_ ? best : 0;
    }

    /// The shift is an odd multiple of the stride, so that it is no multiple of a longer one.
    SeamProfile profile_of(const MapSample& first, std::size_t axis, int stride) const {
        ProbeWindow window = first.window;
        window.start[axis] = (std::max(window.size[axis] / 4 / stride - 1, 0) | 1) * stride;
        const auto [before, after] = border_of(model_.recipe, axis);
        const int cell = seams_.cell[axis];
        return {differences(first, sample_window(model_, stream_, window), seams_.cell, axis), cell,
                std::max(before, after), first.is_whole_numbers ? 0 : cell / 2, std::max(first.cells[axis] / 16, 2)};
    }

    /// A network's deeper levels may be silent in the middle of the picture. So the stride is doubled until whole
    /// columns agree as well as they do with a long one.
    void confirm_stride(int stride) {
        int longest = stride;
        while (longest < 64 && 2 * longest <= std::max(side_ / 4, std::min(side_ / 2, 32))) longest *= 2;
        SeamProfile columns = profile_of(tile_, 0, longest);
        // Another part of the picture may show a longer reach, which is not the stride's doing.
        const int reach = columns.margin_for(tile_.rounding);
        const int margin = std::min(2 * reach, (reach + tile_.window.size[0] * 3 / 8) / 2);
        for (; stride < longest; stride *= 2) {
            SeamProfile shorter = profile_of(tile_, 0, stride);
            seams_.by_shift[stride] = shorter.at(margin);
            if (shorter.at(margin) > std::max(exact_, distinct * columns.at(margin))) continue;
            columns.add(shorter);
            break;
        }
        seams_.stride = stride;
        seams_.profiles = {std::move(columns), profile_of(tile_, 1, stride)};
    }

    /// Tells a reach that is longer than a tile can show from one that has no end. A strip has a tile's pixels.
    bool measure_on_long_strips() {
        std::array<SeamProfile, 2> profiles;
        for (std::size_t axis = 0; axis < 2; ++axis) {
            ProbeWindow window{tile_.window.size};
            window.size[axis] *= 4;
            const auto [before, after] = border_of(model_.recipe, 1 - axis);
            window.size[1 - axis] -= (window.size[1 - axis] - before - after) * 3 / 4 / 32 * 32;
            const std::optional<MapSample> strip = try_window(model_, stream_, window);
            if (!strip || strip->cells[axis] < 3 * tile_.cells[axis]) return false;
            profiles[axis] = profile_of(*strip, axis, seams_.stride);
            if (profiles[axis].valley() > exact_) return false;
        }
        seams_.profiles = std::move(profiles);
        return true;
    }

    const LoadedModel& model_;
    Stream& stream_;
    Seams& seams_;
    const MapSample& tile_;
    int side_;
    double exact_;  ///< The most that the rounding of a deep network adds up to.
};

}  // namespace

void SeamProfile::add(const SeamProfile& other) {
    std::vector<double> shorter = other.differences;
    if (shorter.size() > differences.size()) differences.swap(shorter);
    const double floor = distinct * largest_inside(shorter, (static_cast<int>(shorter.size()) - window) / 2);
    for (std::size_t i = 0; i < shorter.size(); ++i) {
        double& known = differences[2 * i < shorter.size() ? i : i + differences.size() - shorter.size()];
        if (shorter[i] > floor) known = std::max(known, shorter[i]);
    }
}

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

Seams measure_seams(const LoadedModel& model, Stream& stream, MapSample tile) {
    Seams seams{.tile = std::move(tile)};
    SeamGauge(model, stream, seams).run();
    return seams;
}

}  // namespace sconce
