#include "tiling/tile_probe.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "base/immortal.hpp"
#include "execute/attempt.hpp"
#include "execute/probe.hpp"

namespace sconce {
namespace {

/// Clouds of every size from a pixel to a tile, from nearly black to nearly white. No period is a usual stride.
class Clouds {
public:
    Clouds() {
        std::minstd_rand random;
        for (const int knots : {side, 170, 73, 29, 12, 5}) {
            std::vector<float> heights(static_cast<std::size_t>(knots) * knots);
            for (float& height : heights) height = static_cast<float>(random() % 2001) / 1000 - 1;
            add(heights, knots);
        }
        for (float& level : levels_) level = 127.5F + 126 * std::tanh(0.8F * level);
    }

    float level(std::int64_t x, std::int64_t y, std::int64_t channel) const {
        return levels_[static_cast<std::size_t>((y + channel * 131) % side * side + (x + channel * 59) % side)];
    }

private:
    static constexpr int side = 509;

    void add(const std::vector<float>& heights, int knots) {
        const auto share = [&](int at) { return static_cast<float>(at * knots % side) / side; };
        for (int y = 0; y < side; ++y) {
            const float* above = heights.data() + y * knots / side * knots;
            const float* below = heights.data() + (y * knots / side + 1) % knots * knots;
            for (int x = 0; x < side; ++x) {
                const int left = x * knots / side;
                const int right = left + 1 == knots ? 0 : left + 1;
                const auto across = [&](const float* row) { return row[left] + (row[right] - row[left]) * share(x); };
                levels_[static_cast<std::size_t>(y) * side + x] +=
                    across(above) + (across(below) - across(above)) * share(y);
            }
        }
    }

    std::vector<float> levels_ = std::vector<float>(std::size_t{side} * side);
};

const float* row_of(const MapSample& map, int channel, int y) {
    return map.values.data() + (std::int64_t{channel} * map.cells[1] + y) * map.cells[0];
}

/// Calls visit(channel, value's address) for each finite value in the middle half of each axis.
template <class Visit>
void for_each_inner(const MapSample& map, const Visit& visit) {
    const auto [width, height] = map.cells;
    for (int channel = 0; channel < map.channels; ++channel) {
        for (int y = height / 4; y < height - height / 4; ++y) {
            const float* row = row_of(map, channel, y);
            for (int x = width / 4; x < width - width / 4; ++x) {
                if (std::isfinite(row[x])) visit(channel, row + x);
            }
        }
    }
}

void take_sizes(MapSample& map, const LoadedModel& model) {
    const auto all = [&](const auto& holds) { return std::all_of(map.values.begin(), map.values.end(), holds); };
    map.is_whole_numbers = all([](float value) { return value == std::floor(value); });
    if (map.is_whole_numbers) {
        map.rounding = 2e-3;
        return;
    }
    double count = 0;
    double squares = 0;
    double changes = 0;
    std::vector<double> means(static_cast<std::size_t>(map.channels));
    for_each_inner(map, [&](int channel, const float* value) {
        ++count;
        squares += double{*value} * *value;
        means[static_cast<std::size_t>(channel)] += *value;
        if (value != map.values.data() && *value != value[-1]) ++changes;
    });
    if (squares == 0) return;
    double common = 0;
    for (double& mean : means) common += (mean *= map.channels / count) / map.channels;
    double variance = 0;
    for_each_inner(map, [&](int channel, const float* value) {
        const double deviation = *value - means[static_cast<std::size_t>(channel)];
        variance += deviation * deviation / count;
    });
    const double magnitude = std::sqrt(squares / count);
    map.is_varied = changes > count * 0.6;
    map.rounding =
        model.settings.is_coarse() ? 2e-3 * magnitude : std::max(2e-6 * magnitude, 1e-5 * std::sqrt(variance));
    map.spread = map.swing = changes > 0 && variance > 0 ? std::sqrt(variance) : magnitude;
    if (model.recipe.task.has(gives::anomaly)) return;

    // A trained network may call all of a made-up picture background, by a margin far above the spread.
    const bool probabilities = all([](float value) { return value >= 0 && value <= 1; });
    const double shared = map.channels > 1 ? common * common : 0;
    map.swing = std::max(map.spread, probabilities ? 0.25 : std::sqrt(std::max(squares / count - shared, 0.0)));
}

std::optional<std::size_t> peak_output(const Tensors& outputs, const Tensors& reduced, const MapSample& map) {
    const float score = read_values({reduced[0]}).at(0).at(0);
    if (score != *std::max_element(map.values.begin(), map.values.end())) return std::nullopt;
    const auto found = std::find_if(outputs.begin(), outputs.end(), [&](const Tensor& output) {
        return output.data == reduced[1].data && output.shape.size() > 2 && output.shape.back() == map.cells[0];
    });
    return found == outputs.end() ? std::nullopt : std::optional(static_cast<std::size_t>(found - outputs.begin()));
}

}  // namespace

MapSample sample_window(const LoadedModel& model, Stream& stream, const ProbeWindow& window) {
    // A network's classes share all but its last layers, so a few of them show what all do.
    constexpr std::int64_t most_channels = 16;
    const Clouds& clouds = immortal<Clouds>();
    const Tensor image = model.allocate_images(stream, 1, window.size[0], window.size[1]);
    fill_images(model, stream, image, [&](std::int64_t x, std::int64_t y, std::int64_t channel, std::int64_t) {
        const float level = clouds.level(window.start[0] + x, window.start[1] + y, channel);
        const bool in_frame = std::min({x, y, window.size[0] - 1 - x, window.size[1] - 1 - y}) < window.frame;
        return in_frame ? 254 - level / 4 : level;
    });
    const Tensors outputs = model.network->run({image}, model.form());
    const Tensors reduced = make_task(model.recipe.task, model.recipe, stream)->reduce(outputs, 1);
    const bool is_anomaly = model.recipe.task.has(gives::anomaly);
    MapSample map{window};
    if (is_anomaly && reduced.size() < 2) return map;
    const Tensor& maps = reduced[is_anomaly ? 1 : 0];
    map.cells = {static_cast<int>(maps.shape[3]), static_cast<int>(maps.shape[2])};
    map.channels = static_cast<int>(std::min(maps.shape[1], most_channels));
    map.values = std::move(read_values({maps.narrow(1, 0, map.channels)}).at(0));
    take_sizes(map, model);
    if (is_anomaly) map.peak_output = peak_output(outputs, reduced, map);
    return map;
}

std::optional<MapSample> try_window(const LoadedModel& model, Stream& stream, const ProbeWindow& window) {
    std::optional<MapSample> map;
    attempt(stream.device(), [&] {
        map = sample_window(model, stream, window);
        return "";
    });
    return map;
}

std::vector<double> differences(const MapSample& earlier, const MapSample& later, PerAxis cell, std::size_t axis,
                                int breadth) {
    PerAxis shift{};
    PerAxis begin{};
    PerAxis end{};
    for (std::size_t i = 0; i < 2; ++i) {
        shift[i] = (later.window.start[i] - earlier.window.start[i]) / cell[i];
        const int shared = std::min(earlier.cells[i] - shift[i], later.cells[i]);
        if (shared <= 0 || earlier.channels != later.channels) return {INFINITY};
        begin[i] = i == axis ? 0 : std::max(shared - breadth, 0) / 2;
        end[i] = shared - begin[i];
    }
    const bool counts = earlier.is_whole_numbers && later.is_whole_numbers;
    std::vector<double> sums(static_cast<std::size_t>(end[axis]));
    for (int channel = 0; channel < later.channels; ++channel) {
        for (int y = begin[1]; y < end[1]; ++y) {
            const float* first = row_of(earlier, channel, y + shift[1]) + shift[0];
            const float* second = row_of(later, channel, y);
            for (int x = begin[0]; x < end[0]; ++x) {
                const double step = double{first[x]} - second[x];
                if (step != 0 && std::isfinite(step))
                    sums[static_cast<std::size_t>(axis == 0 ? x : y)] += counts ? 1 : step * step;
            }
        }
    }
    const double count = static_cast<double>(end[1 - axis] - begin[1 - axis]) * later.channels;
    for (double& sum : sums) sum = counts ? sum / count : std::sqrt(sum / count);
    return sums;
}

double largest_inside(const std::vector<double>& found, int margin) {
    const std::ptrdiff_t ends = std::clamp<std::ptrdiff_t>(margin, 0, (std::ssize(found) - 1) / 2);
    return *std::max_element(found.begin() + ends, found.end() - ends);
}

std::array<int, 2> border_of(const Recipe& recipe, std::size_t axis) {
    const Margins margins = recipe.output.margins.value_or(Margins{});
    return axis == 0 ? std::array{margins.left, margins.right} : std::array{margins.top, margins.bottom};
}

}  // namespace sconce
