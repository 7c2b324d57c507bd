// Which sizes of tile give the untiled answer at the end of an image whose size is not a multiple of the stride.
#pragma once

#include "tiling/tile_probe.hpp"

namespace sconce {

/// The sizes that the network is given along one axis.
struct AxisPlan {
    int side = 0;        ///< Of every tile but the last.
    int last = 0;        ///< Of the last, with its padding.
    int last_cells = 0;  ///< Zero if the last is padded.
};

/// Null if the network takes only whole tiles. `tile` is the sample of one.
std::shared_ptr<EdgeTrials> begin_edge_trials(const LoadedModel& model, Stream& stream, MapSample tile);

/// For an image of `length` pixels. The first image that needs a size tries it, in a few runs of the network.
AxisPlan plan_axis(const LoadedModel& model, Stream& stream, std::size_t axis, std::int64_t length);

}  // namespace sconce
