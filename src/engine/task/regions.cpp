#include "task/regions.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <tuple>
#include <utility>

#include "task/kernels.hpp"
#include "task/planes.hpp"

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

void replace_ids(const MaskView& view, const std::vector<PixelRun>& runs, int old_id, int new_id) {
    with_id_type(view.bytes_per_pixel, [&]<class Id>(Id) {
        for (const PixelRun& run : runs) {
            Id* first = reinterpret_cast<Id*>(view.mask) + (run.y - view.canvas.y) * view.canvas.width +
                        (run.begin - view.canvas.x);
            std::replace(first, first + (run.end - run.begin), static_cast<Id>(old_id), static_cast<Id>(new_id));
        }
    });
}

}  // namespace

void RegionTracer::Extent::add(const Extent& other) {
    top = std::min(top, other.top);
    bottom = std::max(bottom, other.bottom);
    left = std::min(left, other.left);
    right = std::max(right, other.right);
    area += other.area;
    core += other.core;
    runs += other.runs;
    confidence += other.confidence;
    peak = std::max(peak, other.peak);
}

double RegionTracer::Extent::score(const MaskView& band) const {
    return band.heat != nullptr ? peak
                                : static_cast<double>(confidence) /
                                      static_cast<double>(std::max<std::uint64_t>(core, 1)) / full_confidence;
}

Item RegionTracer::Extent::item(std::int32_t id, const MaskView& band) const {
    return {.id = id,
            .label = band.label(id),
            .score = score(band),
            .x = static_cast<double>(left),
            .y = static_cast<double>(std::max(top, bottom - tallest_item)),
            .width = static_cast<double>(right - left),
            .height = static_cast<double>(std::min(bottom - top, tallest_item)),
            .area = area};
}

RegionTracer::Extent RegionTracer::Piece::whole() const {
    Extent all = part;
    all.add(reported);
    return all;
}

void RegionTracer::add(const MaskView& band, std::int64_t first_row, std::uint64_t min_area) {
    for (std::uint32_t y = band.seen.y; y < band.seen.y + band.seen.height; ++y) {
        parents_.resize(pieces_.size());
        std::iota(parents_.begin(), parents_.end(), 0U);
        band.bytes_per_pixel == 1 ? add_row<std::uint8_t>(band, y, first_row)
                                  : add_row<std::uint16_t>(band, y, first_row);
        end_row(band, min_area);
    }
}

template <class Id>
void RegionTracer::add_row(const MaskView& band, std::uint32_t y, std::int64_t first_row) {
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
            pieces_.push_back({.id = id});
        }
        Extent extent{run.y, run.y + 1, run.begin, run.end, end - begin, end - begin, 1};
        if (band.heat != nullptr) {
            extent.peak = *std::max_element(band.heat + row + begin, band.heat + row + end);
            if (extent.peak <= band.seed) extent.core = 0;
        } else {
            extent.confidence =
                std::accumulate(band.confidence + row + begin, band.confidence + row + end, std::uint64_t{0});
            // Pixels outside the core have no confidence.
            if (band.seed >= 0)
                extent.core -= static_cast<std::uint64_t>(
                    std::count(band.confidence + row + begin, band.confidence + row + end, std::uint16_t{0}));
        }
        pieces_[own].runs.push_back(run);
        pieces_[own].part.add(extent);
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
    into.part.add(from.part);
    // Two branches of one region have the same reported parts, which must not count twice.
    const auto rank = [](const Extent& extent) { return std::pair(extent.core > 0, extent.area); };
    if (rank(from.reported) > rank(into.reported)) into.reported = from.reported;
    into.stored.insert(into.stored.end(), from.stored.begin(), from.stored.end());
    into.runs.insert(into.runs.end(), from.runs.begin(), from.runs.end());
    return parents_[b] = a;
}

/// Keeps the pieces that the new row has touched, and ends the others.
void RegionTracer::end_row(const MaskView& band, std::uint64_t min_area) {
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

void RegionTracer::report_part(Piece& piece, const MaskView& band, std::uint64_t min_area, bool goes_on) {
    if (piece.part.area > 0 && piece.whole().counts(min_area)) {
        if (!piece.stored.empty()) history_->read(piece.stored, piece.runs);
        measure(std::move(piece.runs), ended_.emplace_back(piece.part.item(piece.id, band)));
        ended_.back().is_part = goes_on;
        if (piece.part.core == 0) ended_.back().score = piece.whole().score(band);
    }
    piece = {.id = piece.id, .reported = piece.whole()};
}

void RegionTracer::end(Piece& piece, const MaskView& band, std::uint64_t min_area) {
    const bool has_parts = piece.reported.area > 0;
    if (pruning_ != Pruning::off && piece.part.area > 0) {
        if (piece.part.core == 0) return without_core_.push_back(std::move(piece));
        if (pruning_ == Pruning::layers) with_core_.push_back(piece);
    }
    if (piece.part.area > 0) report_part(piece, band, min_area, false);
    if (has_parts && piece.reported.counts(min_area)) ended_in_parts_.push_back(piece.reported.item(piece.id, band));
}

void RegionTracer::prune(std::span<const RegionTracer> tracers, const MaskView& whole) {
    for (const RegionTracer& tracer : tracers) {
        for (const Piece& piece : tracer.without_core_) {
            replace_ids(whole, piece.runs, piece.id, whole.background);
            if (!whole.layers.empty())
                replace_ids(whole.layers[static_cast<std::size_t>(piece.id)], piece.runs, piece.id, whole.background);
        }
    }
    // A class that has gone may have hidden one that stays.
    for (const RegionTracer& tracer : tracers) {
        for (const Piece& piece : tracer.with_core_) replace_ids(whole, piece.runs, whole.background, piece.id);
    }
}

void RegionTracer::close(const MaskView& band, std::uint64_t min_area) {
    for (Piece& piece : pieces_) end(piece, band, min_area);
    pieces_.clear();
    edge_.clear();
}

void RegionTracer::cut(const MaskView& band, std::uint64_t min_area, std::uint64_t most_runs) {
    // What follows each run of the last row is a piece of its own, since a part must be connected.
    std::vector<bool> is_cut(pieces_.size());
    for (Edge& run : edge_) {
        Piece& piece = pieces_[run.piece];
        if (is_cut[run.piece]) {
            run.piece = static_cast<std::uint32_t>(pieces_.size());
            pieces_.push_back(Piece(piece));
        } else if (piece.part.runs > most_runs || piece.part.bottom - piece.part.top > longest_in_a_web) {
            report_part(piece, band, min_area, true);
            is_cut[run.piece] = true;
        }
    }
}

void RegionTracer::take(std::vector<Item>& regions) {
    regions.insert(regions.end(), std::move_iterator(ended_.begin()), std::move_iterator(ended_.end()));
    ended_.clear();
}

void RegionTracer::list_long(const MaskView& band, std::uint64_t min_area, std::int64_t rows,
                             std::vector<Item>& items) const {
    items.insert(items.end(), ended_in_parts_.begin(), ended_in_parts_.end());
    for (const Piece& piece : pieces_) {
        const Extent whole = piece.whole();
        if (whole.bottom - whole.top > rows && whole.counts(min_area)) items.push_back(whole.item(piece.id, band));
    }
}

std::uint64_t RegionTracer::open_runs() const {
    std::uint64_t runs = 0;
    for (const Piece& piece : pieces_) runs += piece.part.runs;
    return runs;
}

std::int64_t RegionTracer::first_open_row() const {
    std::int64_t row = INT64_MAX;
    for (const Piece& piece : pieces_) row = std::min(row, piece.part.top);
    return row;
}

void RegionTracer::store(RunHistory& target) {
    constexpr std::size_t fewest_runs = 64;
    for (Piece& piece : pieces_) {
        if (piece.runs.size() < fewest_runs) continue;
        piece.stored = {target.add(piece.stored, piece.runs)};
        piece.runs.clear();
    }
}

void RegionTracer::recall() {
    for (Piece& piece : pieces_) history_->read(std::exchange(piece.stored, {}), piece.runs);
}

void sort_regions(std::vector<Item>& regions) {
    const auto rank = [](const Item& region) {
        return std::tuple(UINT64_MAX - region.area, region.y, region.x + region.contour[0].x, region.id);
    };
    std::sort(regions.begin(), regions.end(), [&](const Item& a, const Item& b) { return rank(a) < rank(b); });
}

std::vector<Item> find_regions(const MaskView& mask_view, std::uint64_t min_area) {
    RegionTracer tracer;
    if (mask_view.seed > -INFINITY) tracer.prepare_to_prune(!mask_view.layers.empty());
    for (const MaskView& layer : mask_view.traced()) {
        tracer.add(layer, 0, min_area);
        tracer.close(layer, min_area);
    }
    RegionTracer::prune({&tracer, 1}, mask_view);
    std::vector<Item> regions;
    tracer.take(regions);
    sort_regions(regions);
    return regions;
}

}  // namespace sconce
