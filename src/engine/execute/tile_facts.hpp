// What cutting an image into tiles does to one network's answer, as measured at open.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>

namespace sconce {

/// For columns, and then for rows.
using PerAxis = std::array<int, 2>;

/// How much of its input a cell of the network's map depends on.
enum class Context {
    unmeasured,
    local,   ///< The pixels within its reach.
    fading,  ///< More than a tile can show, but the far pixels count for little.
    global,  ///< The whole tile, or its place in the tile.
};

struct EdgeTrials;

struct TileFacts {
    Context context = Context::unmeasured;
    std::string why_unmeasured;
    PerAxis cell{1, 1};        ///< Pixels for each cell of the map.
    int stride = 0;            ///< The network's own. Zero if the trial could not tell it.
    std::optional<int> reach;  ///< How far a tile's edge changes the map, in pixels.

    /// How far a tile is from the untiled answer where it meets the next, as a share of the map's usual values.
    double seam = 0;
    bool equal = false;  ///< The overlap and the stride in force leave no difference but rounding.

    /// The output that holds an anomaly map, if the score is that map's peak.
    std::optional<std::size_t> peak_output;

    /// Null if a tile that reaches past the image is always padded to its full size.
    std::shared_ptr<EdgeTrials> edges;

    /// Whether a shifted input gives a shifted map, so that the cells of all tiles lie on one grid.
    bool has_grid() const { return context == Context::local || context == Context::fading; }
};

}  // namespace sconce
