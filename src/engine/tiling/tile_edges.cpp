#include "tiling/tile_edges.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <numeric>
#include <tuple>
#include <utility>

#include "tiling/tile_grid.hpp"

namespace sconce {

/// The lanes share it. It has at most two plans for each length up to a tile's.
struct EdgeTrials {
    MapSample tile;
    std::mutex mutex;
    std::map<std::tuple<std::size_t, int, bool>, AxisPlan> plans;
};

namespace {

class SizeTrial {
public:
    SizeTrial(const LoadedModel& model, Stream& stream, const MapSample& tile, std::size_t axis)
        : model_(model),
          stream_(stream),
          input_(*model.recipe.input),
          tile_(tile),
          axis_(axis),
          side_(tile.window.size[axis]),
          cell_(model.tiles.cell[axis]) {}

    /// Empty unless the network takes that length, and its map's size follows it.
    std::optional<MapSample> sample(int length, int start = 0) const {
        ProbeWindow window = tile_.window;
        window.size[axis_] = length;
        window.start[axis_] = start;
        std::optional<MapSample> map = try_window(model_, stream_, window);
        if (!map || map->cells[1 - axis_] != tile_.cells[1 - axis_]) return std::nullopt;
        const int excess = (map->cells[axis_] - tile_.cells[axis_]) * cell_ - (length - side_);
        return std::abs(excess) < std::max(input_.stride, cell_) ? std::move(map) : std::nullopt;
    }

    AxisPlan plan(int length, bool is_alone) const {
        if (const std::optional<MapSample> map = sample(length)) {
            if (is_alone || agree(tile_, *map, 0)) return {side_, length, map->cells[axis_]};
            // Such as a U-Net that scales to the size of each skip. Its grid depends on the size's remainder.
            const int shift = std::max((length - input_.overlap) / 2 / input_.stride, 1) * input_.stride;
            const std::optional<MapSample> next =
                shift <= length - input_.overlap ? sample(length, shift) : std::nullopt;
            if (next && agree(*map, *next, input_.stride)) return {length, length, map->cells[axis_]};
        }
        // A network may need multiples of more than the stride that shows in its map.
        int tried = length;
        for (int grid = input_.stride; grid <= side_ - length; grid *= 2) {
            const int rounded_up = side_ - (side_ - length) / grid * grid;
            if (std::exchange(tried, rounded_up) != rounded_up && sample(rounded_up)) return {side_, rounded_up, 0};
        }
        return {side_, side_, 0};
    }

private:
    /// On the cells that two tiles would keep. The network may have been tuned since the first was sampled.
    bool agree(const MapSample& earlier, const MapSample& later, int slack) const {
        const int margin = static_cast<int>(TileGrid(side_, input_.overlap, input_.stride).margin()) -
                           border_of(model_.recipe, axis_)[0] + slack;
        const double limit = std::max(
            {1e-3 * tile_.spread, tile_.rounding * (tile_.is_whole_numbers || model_.settings.is_coarse() ? 4 : 50),
             2 * model_.tiles.seam * tile_.swing});
        return largest_inside(differences(earlier, later, model_.tiles.cell, axis_), margin / cell_ + 1) <= limit;
    }

    const LoadedModel& model_;
    Stream& stream_;
    const InputRecipe& input_;
    const MapSample& tile_;
    std::size_t axis_;
    int side_, cell_;
};

}  // namespace

std::shared_ptr<EdgeTrials> begin_edge_trials(const LoadedModel& model, Stream& stream, MapSample tile) {
    // A trace may have its output's size built in, which only a size that is shorter by whole strides shows.
    const int stride = model.recipe.input->stride;
    const auto takes = [&](int less) {
        return less < tile.window.size[0] && SizeTrial(model, stream, tile, 0).sample(tile.window.size[0] - less);
    };
    if (!takes(stride) && (stride % 32 == 0 || !takes(std::lcm(stride, 32)))) return nullptr;
    auto trials = std::make_shared<EdgeTrials>();
    trials->tile = std::move(tile);
    return trials;
}

AxisPlan plan_axis(const LoadedModel& model, Stream& stream, std::size_t axis, std::int64_t length) {
    const InputRecipe& input = *model.recipe.input;
    const int side = axis == 0 ? input.width : input.height;
    if (!model.tiles.edges) return {side, side, 0};
    EdgeTrials& trials = *model.tiles.edges;
    const auto last = static_cast<int>(length - TileGrid(side, input.overlap, input.stride).last_begin(length));
    if (last == side) return {side, side, trials.tile.cells[axis]};

    const std::tuple key(axis, last, length <= side);
    std::unique_lock lock(trials.mutex);
    if (const auto known = trials.plans.find(key); known != trials.plans.end()) return known->second;
    lock.unlock();
    const AxisPlan plan = SizeTrial(model, stream, trials.tile, axis).plan(last, length <= side);
    lock.lock();
    return trials.plans.emplace(key, plan).first->second;
}

}  // namespace sconce
