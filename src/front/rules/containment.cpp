#include "rules/containment.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "result/measures.hpp"

namespace sconce::rules {
namespace {

struct PlacedItem {
    Vertex centroid;
    std::int32_t index, parent = -1;
    double distance = std::numeric_limits<double>::infinity();  ///< To that parent's centre.
};

}  // namespace

std::unordered_map<std::int32_t, std::int32_t> find_parents(const std::vector<Item>& items,
                                                            std::span<const std::int32_t> parents,
                                                            std::span<const std::int32_t> children) {
    const auto item = [&](std::int32_t index) -> const Item& { return items.at(static_cast<std::size_t>(index)); };
    std::vector<PlacedItem> sorted;
    sorted.reserve(children.size());
    for (const std::int32_t index : children) {
        const sconce_measures measures = quick_measures_of(item(index), in_pixels);
        if (std::isfinite(measures.centroid_x)) sorted.push_back({{measures.centroid_x, measures.centroid_y}, index});
    }
    const auto column = [](const PlacedItem& child) { return child.centroid.x; };
    std::ranges::sort(sorted, {}, column);

    for (const std::int32_t parent : parents) {
        const RotatedBox box = box_around(item(parent), in_pixels);
        const double cosine = std::cos(box.angle * std::numbers::pi / 180);
        const double sine = std::sin(box.angle * std::numbers::pi / 180);
        const double reach = (box.length * std::abs(cosine) + box.breadth * std::abs(sine)) / 2;
        auto child = std::ranges::lower_bound(sorted, box.center_x - reach, {}, column);
        for (; child != sorted.end() && child->centroid.x <= box.center_x + reach; ++child) {
            const double dx = child->centroid.x - box.center_x;
            const double dy = child->centroid.y - box.center_y;
            const bool is_inside = std::abs(dx * cosine + dy * sine) <= box.length / 2 &&
                                   std::abs(dy * cosine - dx * sine) <= box.breadth / 2 &&
                                   item(child->index).parent == item(parent).parent;
            if (!is_inside || std::hypot(dx, dy) >= child->distance) continue;
            child->distance = std::hypot(dx, dy);
            child->parent = parent;
        }
    }

    std::unordered_map<std::int32_t, std::int32_t> found;
    for (const PlacedItem& child : sorted) {
        if (child.parent >= 0) found.emplace(child.index, child.parent);
    }
    return found;
}

}  // namespace sconce::rules
