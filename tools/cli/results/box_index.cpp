#include "results/box_index.hpp"

#include <map>

namespace sconce::cli {
namespace {

using Edges = std::array<double, 4>;

/// Rounding must not send a search on through boxes that are no better.
constexpr double slack = 1 + 1e-9;

Edges edges_of(const Bounds& box) { return {box.x, box.y, box.x + box.width, box.y + box.height}; }

std::size_t middle_of(std::size_t begin, std::size_t end) { return begin + (end - begin) / 2; }

}  // namespace

BoxIndex::BoxIndex(const std::vector<Bounds>& boxes) : places_(boxes.size()) {
    nodes_.reserve(boxes.size());
    for (const Bounds& box : boxes) nodes_.push_back({box, nodes_.size()});
    build(0, nodes_.size());
    for (std::size_t place = 0; place < nodes_.size(); ++place) places_[nodes_[place].index] = place;
}

void BoxIndex::build(std::size_t begin, std::size_t end) {
    if (begin == end) return;
    Edges low = edges_of(nodes_[begin].box);
    Edges high = low;
    for (std::size_t place = begin; place < end; ++place) {
        const Edges edges = edges_of(nodes_[place].box);
        for (std::size_t side = 0; side < edges.size(); ++side) {
            low[side] = std::min(low[side], edges[side]);
            high[side] = std::max(high[side], edges[side]);
        }
    }
    std::size_t widest = 0;
    for (std::size_t side = 1; side < low.size(); ++side)
        widest = high[side] - low[side] > high[widest] - low[widest] ? side : widest;

    const std::size_t middle = middle_of(begin, end);
    const auto at = [&](std::size_t place) { return nodes_.begin() + static_cast<std::ptrdiff_t>(place); };
    std::nth_element(at(begin), at(middle), at(end), [&](const BoxNode& a, const BoxNode& b) {
        return edges_of(a.box)[widest] < edges_of(b.box)[widest];
    });
    nodes_[middle].left = end - begin;
    nodes_[middle].outer = {low[0], low[1], high[2], high[3]};
    nodes_[middle].inner = {high[0], high[1], low[2], low[3]};
    build(begin, middle);
    build(middle + 1, end);
}

/// No box of the range has a higher IoU than the one whose edges are as near to those of `box` as the range allows.
double BoxIndex::bound(std::size_t begin, std::size_t end, const Bounds& box) const {
    if (begin == end || nodes_[middle_of(begin, end)].left == 0) return 0;
    const BoxNode& node = nodes_[middle_of(begin, end)];
    Edges edges = edges_of(box);
    for (std::size_t side = 0; side < edges.size(); ++side) {
        const auto [low, high] = std::minmax(node.outer[side], node.inner[side]);
        edges[side] = std::clamp(edges[side], low, high);
    }
    return iou(box, {edges[0], edges[1], edges[2] - edges[0], edges[3] - edges[1]});
}

void BoxIndex::search(std::size_t begin, std::size_t end, const Bounds& box, BoxMatch& best) const {
    const std::size_t middle = middle_of(begin, end);
    const BoxNode& node = nodes_[middle];
    if (const double share = node.is_removed ? 0 : iou(box, node.box); share > best.iou * slack)
        best = {node.index, share};
    const double before = bound(begin, middle, box);
    const double after = bound(middle + 1, end, box);
    if (before >= after && before > best.iou * slack) search(begin, middle, box, best);
    if (after > best.iou * slack) search(middle + 1, end, box, best);
    if (before < after && before > best.iou * slack) search(begin, middle, box, best);
}

std::optional<BoxMatch> BoxIndex::best(const Bounds& box, double least) const {
    BoxMatch found{nodes_.size(), least};
    if (!nodes_.empty()) search(0, nodes_.size(), box, found);
    return found.index < nodes_.size() ? std::optional(found) : std::nullopt;
}

std::vector<std::size_t> BoxIndex::overlapping(const Bounds& box) const {
    std::vector<std::size_t> found;
    for (std::vector<std::pair<std::size_t, std::size_t>> open{{0, nodes_.size()}}; !open.empty();) {
        const auto [begin, end] = open.back();
        open.pop_back();
        if (bound(begin, end, box) <= 0) continue;
        const std::size_t middle = middle_of(begin, end);
        if (!nodes_[middle].is_removed && shared_area(box, nodes_[middle].box) > 0)
            found.push_back(nodes_[middle].index);
        open.insert(open.end(), {{begin, middle}, {middle + 1, end}});
    }
    std::ranges::sort(found);
    return found;
}

void BoxIndex::remove(std::size_t index) {
    const std::size_t place = places_[index];
    nodes_[place].is_removed = true;
    for (std::size_t begin = 0, end = nodes_.size();;) {
        const std::size_t middle = middle_of(begin, end);
        --nodes_[middle].left;
        if (middle == place) return;
        if (place < middle) {
            end = middle;
        } else {
            begin = middle + 1;
        }
    }
}

std::vector<std::optional<BoxMatch>> pair_boxes(const std::vector<Bounds>& first, const std::vector<Bounds>& second) {
    std::vector<std::optional<BoxMatch>> partners(first.size());
    const std::array boxes{&first, &second};
    std::array free{BoxIndex(first), BoxIndex(second)};
    const auto pair = [&](std::size_t one, BoxMatch other) {
        partners[one] = other;
        free[0].remove(one);
        free[1].remove(other.index);
    };

    // Equal boxes are partners even if they have no area, and in their order.
    std::multimap<Edges, std::size_t> equals;
    for (std::size_t i = 0; i < second.size(); ++i) equals.emplace(edges_of(second[i]), i);
    for (std::size_t i = 0; i < first.size(); ++i) {
        const auto equal = equals.lower_bound(edges_of(first[i]));
        if (equal != equals.end() && equal->first == edges_of(first[i])) pair(i, {equals.extract(equal).mapped(), 1});
    }

    // A chain goes from each box to its best on the other side, until two are each other's best.
    std::vector<BoxMatch> chain;
    for (std::size_t start = 0; start < first.size(); ++start) {
        if (!partners[start]) chain.push_back({start, 0});
        while (!chain.empty()) {
            const std::size_t side = (chain.size() - 1) % 2;
            const BoxMatch last = chain.back();
            if (const auto better = free[1 - side].best((*boxes[side])[last.index], last.iou)) {
                chain.push_back(*better);
                continue;
            }
            chain.pop_back();
            if (chain.empty()) break;
            const std::size_t before = chain.back().index;
            chain.pop_back();
            side == 0 ? pair(last.index, {before, last.iou}) : pair(before, last);
        }
    }
    return partners;
}

}  // namespace sconce::cli
