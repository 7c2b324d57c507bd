// Measures a network's stride, and how far the edge of a tile reaches into its map.
#pragma once

#include <map>

#include "tiling/tile_probe.hpp"

namespace sconce {

/// What two overlapping tiles say about the same pixels, along one axis.
struct SeamProfile {
    std::vector<double> differences;  ///< From the later tile's edge to the earlier one's.
    int cell = 1;
    int border = 0;  ///< The pixels at an edge that the map does not cover.
    int blend = 0;   ///< Those beyond them whose value is mixed from two cells.
    int window = 1;  ///< The cells in the middle that stand for "far from both edges".

    /// Keeps the larger difference at each distance from an edge, where it stands out from its own valley.
    void add(const SeamProfile& other);

    /// The difference that no margin removes.
    double valley() const;

    /// The difference that is left if each tile gives up that many pixels.
    double at(int margin) const;

    /// The least margin that leaves no more than `limit`, or at most a few times the valley.
    int margin_for(double limit) const;
};

struct Seams {
    Context context = Context::global;
    MapSample tile;
    PerAxis cell{};
    int stride = 0;                   ///< Tiles that start on its multiples agree as well as any do.
    bool is_stride_shortest = false;  ///< Otherwise the trial began at the recipe's stride.
    std::array<SeamProfile, 2> profiles;

    /// The difference, far from all edges, between tiles that lie so many pixels apart.
    std::map<int, double> by_shift;

    double valley() const { return std::max(profiles[0].valley(), profiles[1].valley()); }
    int margin_for(double limit) const {
        return std::max(profiles[0].margin_for(limit), profiles[1].margin_for(limit));
    }
};

/// `tile` is the sample of a whole tile. It takes up to about fifteen more runs of that size.
Seams measure_seams(const LoadedModel& model, Stream& stream, MapSample tile);

}  // namespace sconce
