#include "task/regions.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <tuple>
#include <utility>

#include "task/kernels.hpp"

namespace sconce {
namespace {

constexpr std::uint32_t none = UINT32_MAX;

/// The end of the run that starts at `at`. Most of a mask is one long run, so it goes eight bytes at a time.
template <class Id>
std::uint32_t run_end(const Id* ids, std::uint32_t at, std::uint32_t limit) {
    constexpr std::uint32_t step = sizeof(std::uint64_t) / sizeof(Id);
    const Id id = ids[at];
    const std::uint64_t repeated = id * (UINT64_MAX / std::numeric_limits<Id>::max());
    while (at + step <= limit && std::memcmp(ids + at, &repeated, sizeof repeated) == 0) at += step;
    while (at < limit && ids[at] == id) ++at;
    return at;
}

}  // namespace

void RegionTracer::add(const Painting& band, std::int64_t first_row, std::uint64_t min_area) {
    for (std::uint32_t y = band.seen.y; y < band.seen.y + band.seen.height; ++y) {
        parents_.resize(pieces_.size());
        std::iota(parents_.begin(), parents_.end(), 0U);
        band.bytes_per_pixel == 1 ? add_row<std::uint8_t>(band, y, first_row)
                                  : add_row<std::uint16_t>(band, y, first_row);
        end_row(band, min_area);
    }
}

template <class Id>
void RegionTracer::add_row(const Painting& band, std::uint32_t y, std::int64_t first_row) {
    const std::size_t row = std::size_t{y} * band.canvas.width;
    const Id* ids = reinterpret_cast<const Id*>(band.mask) + row;
    const std::uint32_t right = band.seen.x + band.seen.width;
    auto above = edge_.cbegin();
    for (std::uint32_t begin = band.seen.x, end = 0; begin < right; begin = end) {
        end = run_end(ids, begin, right);
        const int id = ids[begin];
        if (id == band.background) continue;
        const PixelRun run{first_row + band.canvas.y + y, band.canvas.x + begin, band.canvas.x + end};
        while (above != edge_.cend() && above->end < run.begin) ++above;
        std::uint32_t own = none;
        for (auto touching = above; touching != edge_.cend() && touching->begin <= run.end; ++touching) {
            if (touching->id == id) own = own == none ? root(touching->piece) : unite(own, root(touching->piece));
        }
        if (own == none) {
            parents_.push_back(own = static_cast<std::uint32_t>(pieces_.size()));
            pieces_.push_back({.id = id, .top = run.y, .peak = -INFINITY});
        }
        Piece& piece = pieces_[own];
        piece.runs.push_back(run);
        if (band.heat != nullptr) {
            piece.peak = std::max(piece.peak, *std::max_element(band.heat + row + begin, band.heat + row + end));
        } else {
            piece.confidence =
                std::accumulate(band.confidence + row + begin, band.confidence + row + end, piece.confidence);
        }
        next_edge_.push_back({run.begin, run.end, own, id});
    }
}

std::uint32_t RegionTracer::root(std::uint32_t piece) {
    while (parents_[piece] != piece) piece = parents_[piece] = parents_[parents_[piece]];
    return piece;
}

/// The smaller joins the larger, so no run is moved often.
std::uint32_t RegionTracer::unite(std::uint32_t a, std::uint32_t b) {
    if (a == b) return a;
    if (pieces_[a].runs.size() < pieces_[b].runs.size()) std::swap(a, b);
    Piece& into = pieces_[a];
    const Piece from = std::exchange(pieces_[b], {});
    into.top = std::min(into.top, from.top);
    into.confidence += from.confidence;
    into.peak = std::max(into.peak, from.peak);
    into.runs.insert(into.runs.end(), from.runs.begin(), from.runs.end());
    return parents_[b] = a;
}

/// Keeps the pieces that the new row has touched, and ends the others.
void RegionTracer::end_row(const Painting& band, std::uint64_t min_area) {
    places_.assign(pieces_.size(), none);
    for (Edge& run : next_edge_) {
        const std::uint32_t piece = root(run.piece);
        if (places_[piece] == none) {
            places_[piece] = static_cast<std::uint32_t>(next_pieces_.size());
            next_pieces_.push_back(std::exchange(pieces_[piece], {}));
        }
        run.piece = places_[piece];
    }
    for (Piece& piece : pieces_) end(piece, band, min_area);
    pieces_.swap(next_pieces_);
    edge_.swap(next_edge_);
    next_pieces_.clear();
    next_edge_.clear();
}

void RegionTracer::end(Piece& piece, const Painting& band, std::uint64_t min_area) {
    std::vector<PixelRun> runs = std::exchange(piece.runs, {});
    std::uint64_t area = 0;
    for (const PixelRun& run : runs) area += run.end - run.begin;
    if (area == 0 || area < min_area) return;
    Item& region = ended_.emplace_back(measure(std::move(runs)));
    region.id = piece.id;
    region.label = band.label(piece.id);
    region.score = band.heat != nullptr
                       ? piece.peak
                       : static_cast<double>(piece.confidence) / static_cast<double>(area) / full_confidence;
}

void RegionTracer::close(const Painting& band, std::uint64_t min_area, bool all) {
    constexpr std::size_t most_runs = 1U << 18;
    for (Piece& piece : pieces_) {
        if (piece.runs.empty()) continue;
        if (all || piece.runs.size() > most_runs || piece.runs.back().y - piece.top >= longest_in_a_web)
            end(piece, band, min_area);
    }
    std::erase_if(edge_, [&](const Edge& run) { return pieces_[run.piece].runs.empty(); });
}

std::vector<Item> RegionTracer::take() {
    const auto rank = [](const Item& region) {
        return std::tuple(UINT64_MAX - region.area, region.y, region.x + region.contour[0].x);
    };
    std::sort(ended_.begin(), ended_.end(), [&](const Item& a, const Item& b) { return rank(a) < rank(b); });
    return std::exchange(ended_, {});
}

std::vector<Item> find_regions(const Painting& painting, std::uint64_t min_area) {
    RegionTracer tracer;
    for (const Painting& layer : painting.traced()) {
        tracer.add(layer, 0, min_area);
        tracer.close(layer, min_area, true);
    }
    return tracer.take();
}

}  // namespace sconce
