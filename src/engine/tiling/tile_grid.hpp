// Where tiles lie along one axis of an image.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace sconce {

/// A tile sees [begin, end), and its answer counts for [keep_begin, keep_end).
struct TileSpan {
    std::int64_t begin, end, keep_begin, keep_end;
};

/// Origins lie on the network's stride grid and margins are discarded, which makes a tiled answer the untiled one.
/// No tile but the last depends on the image's length, so a web has the tiles of the whole image.
struct TileGrid {
    TileGrid(std::int64_t side, std::int64_t overlap, std::int64_t grid)
        : tile(side), stride(grid), step((side - overlap) / grid * grid) {}

    /// What a tile gives up on each side.
    std::int64_t margin() const { return (tile - step) / 2; }

    /// The last tile moves back until it ends with the image, and so is shorter by less than a stride.
    std::int64_t last_begin(std::int64_t size) const { return on_grid(std::max<std::int64_t>(size - tile, 0)); }

    /// The tiles that fit in the first `size` pixels, and have not been given yet. `ended` says that no more follow.
    std::vector<TileSpan> advance(std::int64_t size, bool ended) {
        std::vector<TileSpan> spans;
        for (; size > origin + tile; origin += step) {
            spans.push_back({origin, origin + tile, kept, origin + (tile + step) / 2});
            kept = spans.back().keep_end;
            needed_from = origin;
        }
        if (ended) {
            spans.push_back({last_begin(size), size, kept, size});
            kept = size;
        }
        return spans;
    }

    /// Goes on from the place of a grid with another overlap or stride. False if no tile of this one can follow there.
    bool realign() {
        origin = std::max(std::max<std::int64_t>(kept - margin(), 0) / stride * stride, on_grid(needed_from));
        return origin <= kept;
    }

    void fields(auto& io) { io(origin, kept, needed_from); }

    std::int64_t tile, stride, step;
    std::int64_t origin = 0, kept = 0;
    std::int64_t needed_from = 0;  ///< No tile that is still to come starts before it.

private:
    std::int64_t on_grid(std::int64_t place) const { return (place + stride - 1) / stride * stride; }
};

}  // namespace sconce
