// A network's maps for windows on one made-up picture, and how far two of them differ where the windows overlap.
#pragma once

#include <vector>

#include "execute/loaded_model.hpp"

namespace sconce {

struct ProbeWindow {
    PerAxis size, start{};
    int frame = 0;  ///< So many pixels along each edge show something else.
};

/// The map of one window. The sizes below are in the map's own units, and are taken away from its edges.
struct MapSample {
    ProbeWindow window;
    PerAxis cells{};
    int channels = 0;
    std::vector<float> values;

    bool is_whole_numbers = false;  ///< Such as class ids. Two of those differ by the share that is not the same.
    bool is_varied = false;         ///< Most neighbours differ, so a change of the input is likely to show.
    double spread = 1;              ///< The standard deviation within a channel.
    double swing = 1;               ///< About how far a value must move to change its class.
    double rounding = 0;            ///< A difference that says nothing.

    std::optional<std::size_t> peak_output;  ///< As in TileFacts.
};

/// Has no cells if the task has no map. Fails if the network does not take that size.
MapSample sample_window(const LoadedModel& model, Stream& stream, const ProbeWindow& window);

/// The same, but empty if it does not.
std::optional<MapSample> try_window(const LoadedModel& model, Stream& stream, const ProbeWindow& window);

/// The difference between two maps at each cell along `axis` that both have. Across that axis it is taken over the
/// middle `breadth` cells. The window of `later` starts at or after that of `earlier`, by whole cells.
std::vector<double> differences(const MapSample& earlier, const MapSample& later, PerAxis cell, std::size_t axis,
                                int breadth = INT32_MAX);

/// The largest that is left without `margin` of them at each end. At least one is left.
double largest_inside(const std::vector<double>& found, int margin);

/// The pixels before and after the map that a network of unpadded convolutions does not answer for.
std::array<int, 2> border_of(const Recipe& recipe, std::size_t axis);

}  // namespace sconce
