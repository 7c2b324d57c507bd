// The 8-connected regions of each class in a mask.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "task/outline.hpp"

namespace sconce {

/// A defect that runs along a web for more rows than this is reported in parts.
constexpr std::int64_t longest_in_a_web = 65536;

/// A mask on the host, and what scores its regions. Each plane covers `canvas`, without padding.
struct Painting {
    const std::byte* mask = nullptr;
    std::uint32_t bytes_per_pixel = 1;
    const std::uint16_t* confidence = nullptr;  ///< 65535 is certainty. A region's score is its mean,
    const float* heat = nullptr;                ///< or else its peak here.
    sconce_rect canvas{};                       ///< In the frame.
    sconce_rect seen{};                         ///< In the canvas. The rest makes no regions.
    int background = 0;                         ///< -1 if there is none.
    std::function<std::string(int id)> label;

    /// Where classes may overlap, one for each class. The regions are then theirs, and not those of `mask`.
    std::vector<Painting> layers;

    /// The paintings that make its regions.
    std::span<const Painting> traced() const { return layers.empty() ? std::span(this, 1) : std::span(layers); }
};

/// Follows regions down a mask that comes in bands. It keeps only those that reach the last row so far.
class RegionTracer {
public:
    /// `band` lies right below the last one. `first_row` is added to its place in the frame.
    void add(const Painting& band, std::int64_t first_row, std::uint64_t min_area);

    /// Ends every open region, or only those that have outgrown what an endless image may keep.
    void close(const Painting& band, std::uint64_t min_area, bool all);

    /// Those that have ended. The largest comes first, and equal areas in reading order.
    std::vector<Item> take();

    void fields(auto& io) { io(pieces_, edge_); }

private:
    struct Piece {
        std::int32_t id = 0;
        std::int64_t top = 0;
        std::uint64_t confidence = 0;
        float peak = 0;
        std::vector<PixelRun> runs;  ///< Empty once it has ended, or has joined another.
        void fields(auto& io) { io(id, top, confidence, peak, runs); }
    };

    /// A run of the last row.
    struct Edge {
        std::uint32_t begin = 0, end = 0, piece = 0;
        std::int32_t id = 0;
        void fields(auto& io) { io(begin, end, piece, id); }
    };

    template <class Id>
    void add_row(const Painting& band, std::uint32_t y, std::int64_t first_row);
    std::uint32_t root(std::uint32_t piece);
    std::uint32_t unite(std::uint32_t a, std::uint32_t b);
    void end_row(const Painting& band, std::uint64_t min_area);
    void end(Piece& piece, const Painting& band, std::uint64_t min_area);

    std::vector<Piece> pieces_;
    std::vector<Edge> edge_;
    std::vector<Item> ended_;

    // Within one row.
    std::vector<std::uint32_t> parents_, places_;
    std::vector<Piece> next_pieces_;
    std::vector<Edge> next_edge_;
};

/// Those of a whole mask.
std::vector<Item> find_regions(const Painting& painting, std::uint64_t min_area);

}  // namespace sconce
