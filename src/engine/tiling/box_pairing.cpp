#include "tiling/box_pairing.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

namespace sconce {
namespace {

struct PossiblePair {
    std::size_t a, b;
    bool a_cut, b_cut, disputed;
    double rank;      ///< The higher, the surer.
    double distance;  ///< Between the boxes' centres, squared.

    /// Both boxes cross the overlap and no mask joins them, so that only their places speak for the pair.
    bool is_loose() const { return a_cut && b_cut && rank <= 1; }
};

/// The intersection over the union, within `shared`.
double mask_overlap(const BoxMask& a, const BoxMask& b, const BoxBounds& shared) {
    if (a.pixels.empty() || b.pixels.empty()) return 0;
    const auto count = [](const BoxMask& first, const BoxMask& second, const BoxBounds& within) {
        double pixels = 0;
        const auto width = static_cast<std::size_t>(std::max(within.right - within.left, 0.0));
        for (std::int64_t row = 0; width > 0 && static_cast<double>(row) < within.bottom - within.top; ++row) {
            const char* one = &first.pixels[first.index(within.left, within.top + static_cast<double>(row))];
            const char* other = &second.pixels[second.index(within.left, within.top + static_cast<double>(row))];
            for (std::size_t x = 0; x < width; ++x) pixels += one[x] != 0 && other[x] != 0 ? 1 : 0;
        }
        return pixels;
    };
    const double both = count(a, b, a.bounds & b.bounds & shared);
    return both == 0 ? 0 : both / (count(a, a, a.bounds & shared) + count(b, b, b.bounds & shared) - both);
}

/// Those of each box, and of what they share.
std::array<double, 3> areas_within(const BoxBounds& shared, const TileBox& first, const TileBox& second) {
    if (first.corners.empty() || second.corners.empty())
        return {(first.box & shared).area(), (second.box & shared).area(), (first.box & second.box & shared).area()};
    const Vertices a = intersection(first.corners, corners_of(shared));
    return {area_of(a), area_of(intersection(second.corners, corners_of(shared))),
            area_of(intersection(a, second.corners))};
}

bool leaves(const BoxBounds& box, const BoxBounds& tile) { return (box & tile).area() < box.area(); }

std::vector<PossiblePair> list_candidates(const TileView& earlier, const TileView& later, bool class_aware) {
    const BoxBounds shared = earlier.seen & later.seen;
    const bool by_a_corner = earlier.seen.left != later.seen.left && earlier.seen.top != later.seen.top;
    std::vector<PossiblePair> candidates;
    for (std::size_t i = 0; i < earlier.boxes.size(); ++i) {
        const TileBox& first = earlier.boxes[i];
        const BoxBounds a = first.box & shared;
        for (std::size_t j = 0; a.area() > 0 && j < later.boxes.size(); ++j) {
            const TileBox& second = later.boxes[j];
            const BoxBounds b = second.box & shared;
            if ((a & b).area() == 0 || (class_aware && first.id != second.id)) continue;
            const auto [of_a, of_b, both] = areas_within(shared, first, second);
            if (both <= 0) continue;
            const double overlap = both / (of_a + of_b - both);
            const bool a_cut = is_cut(first.box, earlier.seen, later.seen);
            const bool b_cut = is_cut(second.box, later.seen, earlier.seen);
            const bool disputed =
                (!a_cut && leaves(second.box, earlier.seen)) || (!b_cut && leaves(first.box, later.seen));
            // The halves of a slanting scratch share only a corner. A stub lies inside the box of the whole.
            const bool agree =
                (a_cut && b_cut) || overlap > 0.5 || (a_cut && both > of_a / 2) || (b_cut && both > of_b / 2);
            // A box may cover a tile's corner where its object is not. The tiles beside it then join the parts.
            if (!agree || (by_a_corner && (a_cut || b_cut))) continue;
            const double masks = mask_overlap(first.mask, second.mask, shared);
            const double rank = masks > 0 ? 1 + masks : overlap - (disputed ? 1 : 0);
            const double distance =
                std::hypot(a.left + a.right - b.left - b.right, a.top + a.bottom - b.top - b.bottom);
            candidates.push_back({i, j, a_cut, b_cut, disputed, rank, distance * distance});
        }
    }
    std::stable_sort(candidates.begin(), candidates.end(),
                     [](const auto& a, const auto& b) { return a.rank > b.rank; });
    return candidates;
}

/// Gives each box one partner. Slanting neighbours each overlap the other's next part most, so the best pair first is
/// not enough: all that cross the overlap must go on, and in the order in which they lie.
class Matching {
public:
    Matching(const std::vector<PossiblePair>& candidates, std::size_t earlier, std::size_t later)
        : of_a_(earlier), of_b_(later) {
        for (const PossiblePair& pair : candidates) {
            if (of_a_[pair.a] == nullptr && of_b_[pair.b] == nullptr) choose(pair);
            if (pair.is_loose()) loose_[{pair.a, pair.b}] = &pair;
        }
        for (std::size_t a = 0; a < earlier && !loose_.empty(); ++a) {
            if (of_a_[a] == nullptr) make_room(a);
        }
        for (std::size_t round = 0; round < earlier && untangle();) ++round;
    }

    /// A bent object may also cross the seam in several stubs, which all join its one box on the other side.
    bool joins(const PossiblePair& pair) {
        if (of_a_[pair.a] == &pair) return true;
        const bool is_stub = (of_a_[pair.a] == nullptr && pair.a_cut) || (of_b_[pair.b] == nullptr && pair.b_cut);
        if (!is_stub || pair.disputed) return false;
        (of_a_[pair.a] == nullptr ? of_a_[pair.a] : of_b_[pair.b]) = &pair;
        return true;
    }

private:
    void choose(const PossiblePair& pair) { of_a_[pair.a] = of_b_[pair.b] = &pair; }

    /// Searches for a chain of loose pairs that can each move on by one, so that `start` gets a partner too.
    void make_room(std::size_t start) {
        std::vector<const PossiblePair*> reached_by(of_b_.size());
        std::vector<std::size_t> queue{start};
        for (std::size_t next = 0; next < queue.size(); ++next) {
            const std::size_t a = queue[next];
            for (auto entry = loose_.lower_bound({a, 0}); entry != loose_.end() && entry->first.first == a; ++entry) {
                const PossiblePair* pair = entry->second;
                if (reached_by[pair->b] != nullptr) continue;
                reached_by[pair->b] = pair;
                if (const PossiblePair* taken = of_b_[pair->b]) {
                    if (taken->is_loose()) queue.push_back(taken->a);
                    continue;
                }
                while (pair != nullptr) {
                    const PossiblePair* given_up = of_a_[pair->a];
                    choose(*pair);
                    pair = given_up == nullptr ? nullptr : reached_by[given_up->b];
                }
                return;
            }
        }
    }

    /// Lets two loose pairs change partners where that brings them closer. Returns whether any did.
    bool untangle() {
        bool changed = false;
        for (const auto& [places, pair] : loose_) {
            const PossiblePair* first = of_a_[pair->a];
            const PossiblePair* second = of_b_[pair->b];
            if (first == nullptr || second == nullptr || first == pair || !first->is_loose() || !second->is_loose())
                continue;
            const auto other = loose_.find({second->a, first->b});
            if (other == loose_.end() || pair->distance + other->second->distance >= first->distance + second->distance)
                continue;
            choose(*pair);
            choose(*other->second);
            changed = true;
        }
        return changed;
    }

    std::vector<const PossiblePair*> of_a_, of_b_;
    std::map<std::pair<std::size_t, std::size_t>, const PossiblePair*> loose_;
};

}  // namespace

std::size_t BoxMask::index(double x, double y) const {
    return static_cast<std::size_t>((y - bounds.top) * (bounds.right - bounds.left) + (x - bounds.left));
}

bool is_cut(const BoxBounds& box, const BoxBounds& tile, const BoxBounds& wider) {
    // A detector's box stops a little short.
    const double near = std::max(2.0, (tile.right - tile.left) / 64);
    return (wider.left < tile.left && box.left < tile.left + near) ||
           (wider.top < tile.top && box.top < tile.top + near) ||
           (wider.right > tile.right && box.right > tile.right - near) ||
           (wider.bottom > tile.bottom && box.bottom > tile.bottom - near);
}

std::vector<BoxPair> pair_boxes(const TileView& earlier, const TileView& later, bool class_aware) {
    if ((earlier.seen & later.seen).area() == 0) return {};
    const std::vector<PossiblePair> candidates = list_candidates(earlier, later, class_aware);
    Matching matching(candidates, earlier.boxes.size(), later.boxes.size());
    std::vector<BoxPair> pairs;
    for (const PossiblePair& pair : candidates) {
        if (matching.joins(pair)) pairs.push_back({pair.a, pair.b, pair.disputed});
    }
    return pairs;
}

}  // namespace sconce
