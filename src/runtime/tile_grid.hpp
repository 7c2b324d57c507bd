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

    /// The tiles that fit in the first `size` pixels, and have not been given yet. `ended` says that no more follow.
    std::vector<TileSpan> advance(std::int64_t size, bool ended) {
        std::vector<TileSpan> spans;
        for (; size > origin + tile; origin += step) {
            spans.push_back({origin, origin + tile, kept, origin + (tile + step) / 2});
            kept = spans.back().keep_end;
        }
        // The last moves back to the image's end, or past it by less than a stride.
        if (ended)
            spans.push_back(
                {(std::max<std::int64_t>(size - tile, 0) + stride - 1) / stride * stride, size, kept, size});
        return spans;
    }

    /// No tile that is still to come starts before it.
    std::int64_t needed_from() const { return std::max<std::int64_t>(origin - step, 0); }

    void fields(auto& io) { io(origin, kept); }

    std::int64_t tile, stride, step;
    std::int64_t origin = 0, kept = 0;
};

}  // namespace sconce
