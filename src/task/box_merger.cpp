#include "task/box_merger.hpp"

#include <algorithm>
#include <utility>

#include "task/regions.hpp"

namespace sconce {
namespace {

Bounds bounds_of(const Item& box) { return {box.x, box.y, box.x + box.width, box.y + box.height}; }

/// Whether the box touches an edge of its tile that `wider` reaches beyond. A detector's box stops a little short.
bool is_cut(const Bounds& box, const Bounds& tile, const Bounds& wider) {
    const double near = std::max(2.0, (tile.right - tile.left) / 64);
    return (wider.left < tile.left && box.left < tile.left + near) ||
           (wider.top < tile.top && box.top < tile.top + near) ||
           (wider.right > tile.right && box.right > tile.right - near) ||
           (wider.bottom > tile.bottom && box.bottom > tile.bottom - near);
}

/// The tile, and a pixel more on each side where the image goes on.
Bounds with_neighbours(const BoxMerger::Tile& tile) {
    const auto& [seen, kept] = tile;
    const auto more = [](double a, double b) { return a != b ? 1 : 0; };
    return {seen.left - more(seen.left, kept.left), seen.top - more(seen.top, kept.top),
            seen.right + more(seen.right, kept.right), seen.bottom + more(seen.bottom, kept.bottom)};
}

void paste(const FoundObject& part, FoundObject& whole) {
    const auto count = [](double pixels) { return static_cast<std::size_t>(pixels); };
    const Bounds& from = part.mask_bounds;
    const Bounds& to = whole.mask_bounds;
    const std::size_t width = count(from.right - from.left);
    for (std::size_t at = 0; at < part.mask.size(); ++at) {
        if (part.mask[at] == 0) continue;
        whole.mask[(count(from.top - to.top) + at / width) * count(to.right - to.left) + count(from.left - to.left) +
                   at % width] = 1;
    }
}

/// Two parts as one, with the class and the score of the first.
FoundObject joined(const FoundObject& a, const FoundObject& b) {
    FoundObject both{a.box};
    const Bounds box = bounds_of(a.box) | bounds_of(b.box);
    both.box.x = box.left;
    both.box.y = box.top;
    both.box.width = box.right - box.left;
    both.box.height = box.bottom - box.top;
    both.mask_bounds =
        a.mask.empty() ? b.mask_bounds : (b.mask.empty() ? a.mask_bounds : a.mask_bounds | b.mask_bounds);
    both.mask.resize(static_cast<std::size_t>(both.mask_bounds.area()));
    paste(a, both);
    paste(b, both);
    both.box.area = static_cast<std::uint64_t>(std::count(both.mask.begin(), both.mask.end(), 1));
    return both;
}

}  // namespace

double Bounds::area() const { return std::max(right - left, 0.0) * std::max(bottom - top, 0.0); }

Bounds Bounds::operator&(const Bounds& other) const {
    return {std::max(left, other.left), std::max(top, other.top), std::min(right, other.right),
            std::min(bottom, other.bottom)};
}

Bounds Bounds::operator|(const Bounds& other) const {
    return {std::min(left, other.left), std::min(top, other.top), std::max(right, other.right),
            std::max(bottom, other.bottom)};
}

void BoxMerger::add(const Tile& tile, std::vector<FoundObject> objects, bool class_aware) {
    View view{tile, {}};
    for (FoundObject& object : objects) {
        const Bounds box = bounds_of(object.box);
        const auto group = static_cast<std::uint32_t>(groups_.size());
        view.sightings.push_back({box, object.box.id, group});
        groups_.push_back({std::move(object), !is_cut(box, tile.seen, with_neighbours(tile)),
                           (box & tile.kept).area() > 0, box, group});
    }
    if (view.sightings.empty()) return;
    for (const View& earlier : views_) match(earlier, view, class_aware);
    views_.push_back(std::move(view));
}

/// Two boxes are of one object if they agree on the pixels that both tiles see.
void BoxMerger::match(const View& earlier, const View& later, bool class_aware) {
    const Bounds shared = earlier.tile.seen & later.tile.seen;
    if (shared.area() == 0) return;
    struct Pair {
        double overlap;
        std::size_t a, b;
        bool a_cut, b_cut;
    };
    std::vector<Pair> pairs;
    for (std::size_t i = 0; i < earlier.sightings.size(); ++i) {
        const Sighting& first = earlier.sightings[i];
        const Bounds a = first.box & shared;
        for (std::size_t j = 0; a.area() > 0 && j < later.sightings.size(); ++j) {
            const Sighting& second = later.sightings[j];
            const Bounds b = second.box & shared;
            const double both = (a & b).area();
            if (both == 0 || (class_aware && first.id != second.id)) continue;
            const Pair pair{both / (a.area() + b.area() - both), i, j,
                            is_cut(first.box, earlier.tile.seen, later.tile.seen),
                            is_cut(second.box, later.tile.seen, earlier.tile.seen)};
            // The halves of a slanting scratch share only a corner. A stub lies inside the box of the whole.
            const bool agree = (pair.a_cut && pair.b_cut) || pair.overlap > 0.5 ||
                               (pair.a_cut && both > a.area() / 2) || (pair.b_cut && both > b.area() / 2);
            if (agree) pairs.push_back(pair);
        }
    }
    std::stable_sort(pairs.begin(), pairs.end(), [](const Pair& a, const Pair& b) { return a.overlap > b.overlap; });
    std::vector<bool> a_taken(earlier.sightings.size());
    std::vector<bool> b_taken(later.sightings.size());
    for (const Pair& pair : pairs) {
        // Each has one partner, but a bent object may cross the seam in several stubs.
        if ((a_taken[pair.a] && (b_taken[pair.b] || !pair.b_cut)) || (b_taken[pair.b] && !pair.a_cut)) continue;
        a_taken[pair.a] = b_taken[pair.b] = true;
        unite(root(earlier.sightings[pair.a].group), root(later.sightings[pair.b].group));
    }
}

std::uint32_t BoxMerger::root(std::uint32_t group) {
    while (groups_[group].parent != group) group = groups_[group].parent = groups_[groups_[group].parent].parent;
    return group;
}

void BoxMerger::unite(std::uint32_t a, std::uint32_t b) {
    if (a == b) return;
    const auto rank = [&](std::uint32_t group) {
        return std::pair(groups_[group].whole, groups_[group].best.box.score);
    };
    if (rank(b) > rank(a)) std::swap(a, b);
    Group& into = groups_[a];
    const Group from = std::exchange(groups_[b], {.parent = a});
    if (!into.whole) into.best = joined(into.best, from.best);
    into.kept |= from.kept;
    into.reach = into.reach | from.reach;
}

std::vector<FoundObject> BoxMerger::take(double row, bool in_a_web) {
    constexpr std::uint32_t gone = UINT32_MAX;
    std::vector<FoundObject> ended;
    std::vector<Group> open;
    std::vector<std::uint32_t> places(groups_.size(), gone);
    for (std::uint32_t i = 0; i < groups_.size(); ++i) {
        Group& group = groups_[i];
        if (group.parent != i) continue;
        if (group.reach.bottom > row && (!in_a_web || group.reach.bottom - group.reach.top < longest_in_a_web)) {
            places[i] = static_cast<std::uint32_t>(open.size());
            open.push_back({std::move(group.best), group.whole, group.kept, group.reach, places[i]});
        } else if (group.kept) {
            ended.push_back(std::move(group.best));
        }
    }
    for (View& view : views_) {
        for (Sighting& sighting : view.sightings) sighting.group = places[root(sighting.group)];
        std::erase_if(view.sightings, [](const Sighting& sighting) { return sighting.group == gone; });
    }
    std::erase_if(views_, [row](const View& view) { return view.tile.seen.bottom <= row || view.sightings.empty(); });
    groups_ = std::move(open);
    return ended;
}

}  // namespace sconce
