#include "tiling/box_merger.hpp"

#include <algorithm>
#include <utility>

#include "task/regions.hpp"

namespace sconce {
namespace {

constexpr std::size_t most_outline_points = 256;

/// The tile, and a pixel more on each side where the image goes on.
BoxBounds with_neighbours(const BoxMerger::Tile& tile) {
    const auto& [seen, kept] = tile;
    const auto more = [](double a, double b) { return a != b ? 1 : 0; };
    return {seen.left - more(seen.left, kept.left), seen.top - more(seen.top, kept.top),
            seen.right + more(seen.right, kept.right), seen.bottom + more(seen.bottom, kept.bottom)};
}

/// The part of a rotated box that its tile keeps. The stub of an object in a tile's margin may point anywhere.
Vertices kept_part(const Vertices& corners, const BoxMerger::Tile& tile) {
    const auto& [seen, kept] = tile;
    const auto beyond = [far = seen.right - seen.left + seen.bottom - seen.top](double a, double b) {
        return a == b ? far : 0;
    };
    return intersection(
        corners, corners_of(BoxBounds{kept.left - beyond(kept.left, seen.left), kept.top - beyond(kept.top, seen.top),
                                      kept.right + beyond(kept.right, seen.right),
                                      kept.bottom + beyond(kept.bottom, seen.bottom)}));
}

/// A box may have no area, so its centre counts too.
bool touches(const BoxBounds& box, const BoxBounds& part) {
    const double x = (box.left + box.right) / 2;
    const double y = (box.top + box.bottom) / 2;
    return (box & part).area() > 0 || (x >= part.left && x <= part.right && y >= part.top && y <= part.bottom);
}

/// A tile guesses at the points that it cannot see, and may put them on its edge.
std::vector<double> trust_in_keypoints(const Item& box, const BoxBounds& kept) {
    std::vector<double> trust;
    trust.reserve(box.keypoints.size());
    for (const Keypoint& point : box.keypoints) {
        const BoxBounds place{box.x + point.x, box.y + point.y, box.x + point.x, box.y + point.y};
        trust.push_back(touches(place, kept) ? point.score : point.score / 2);
    }
    return trust;
}

std::uint64_t pixels_in(std::string_view pixels) {
    return pixels.size() - static_cast<std::size_t>(std::count(pixels.begin(), pixels.end(), 0));
}

BoxMask union_of(std::vector<BoxMask> parts) {
    if (parts.size() > 1) std::erase_if(parts, [](const BoxMask& part) { return part.pixels.empty(); });
    if (parts.size() < 2) return parts.empty() ? BoxMask{} : std::move(parts[0]);
    BoxMask whole{parts[0].bounds};
    for (const BoxMask& part : parts) whole.bounds = whole.bounds | part.bounds;
    whole.pixels.resize(static_cast<std::size_t>(whole.bounds.area()));
    for (const auto& [bounds, pixels] : parts) {
        const auto width = static_cast<std::size_t>(bounds.right - bounds.left);
        for (std::size_t y = 0; y * width < pixels.size(); ++y) {
            char* row = &whole.pixels[whole.index(bounds.left, bounds.top + static_cast<double>(y))];
            for (std::size_t x = 0; x < width; ++x) row[x] = static_cast<char>(row[x] | pixels[y * width + x]);
        }
    }
    return whole;
}

/// Joins the object's masks, and sets its area. It lets go of their rows above `row`, which `area_above` then counts.
void join_masks(FoundObject& object, double row, std::uint64_t& area_above) {
    if (object.masks.empty()) return;
    BoxMask mask = union_of(std::exchange(object.masks, {}));
    object.box.area = area_above + pixels_in(mask.pixels);
    const double top = std::clamp(row, mask.bounds.top, mask.bounds.bottom);
    const std::size_t above = mask.pixels.empty() ? 0 : mask.index(mask.bounds.left, top);
    area_above += pixels_in(std::string_view(mask.pixels).substr(0, above));
    mask.pixels.erase(0, above);
    mask.bounds.top = top;
    object.masks.push_back(std::move(mask));
}

}  // namespace

void BoxMerger::Group::join(Group& other) {
    const BoxBounds both = bounds_of(best.box) | bounds_of(other.best.box);
    set_bounds(best.box, both);
    set_bounds(other.best.box, both);
    joined = true;
    area_above += other.area_above;
    for (BoxMask& mask : other.best.masks) best.masks.push_back(std::move(mask));
    for (std::size_t i = 0; i < std::min(trust.size(), other.trust.size()); ++i) {
        if (other.trust[i] <= trust[i]) continue;
        trust[i] = other.trust[i];
        best.box.keypoints[i] = other.best.box.keypoints[i];
    }
}

Item BoxMerger::Group::with_rotation(Item item) const {
    if (!joined || !item.rotated || outline.empty()) return item;
    RotatedRect rect = rect_around(outline, item.rotated->angle);
    if (reported) {
        const Vertices part = intersection(corners_of(rect), corners_of(bounds_of(item)));
        if (!part.empty()) rect = rect_around(part, rect.angle);
    }
    set_rotated(item, rect, bounds_of(item));
    return item;
}

Item BoxMerger::Group::all() const {
    Item item = best.box;
    if (!reported) return item;
    BoxBounds bounds = bounds_of(item) | bounds_of(*reported);
    bounds.top = std::max(bounds.top, bounds.bottom - tallest_item);
    set_bounds(item, bounds);
    item.area += reported->area;
    return item;
}

Item BoxMerger::Group::cut_at(double row) {
    const BoxBounds box = bounds_of(best.box);
    Item rest = best.box;
    set_bounds(rest, {box.left, row, box.right, std::max(box.bottom, row)});
    rest.area -= area_above;
    best.box.height = row - box.top;
    best.box.area = std::exchange(area_above, 0);
    reported = all();
    best.box.is_part = true;
    return with_rotation(std::exchange(best.box, rest));
}

void BoxMerger::add(const Tile& tile, std::vector<FoundObject> objects, bool class_aware) {
    TileView view{tile.seen, {}};
    for (FoundObject& object : objects) {
        const BoxBounds box = bounds_of(object.box);
        const auto group = static_cast<std::uint32_t>(groups_.size());
        const Vertices corners = object.box.rotated ? corners_of(rect_of(object.box)) : Vertices();
        const Vertices outline = corners.empty() ? corners : kept_part(corners, tile);
        std::vector<double> trust = trust_in_keypoints(object.box, tile.kept);
        view.boxes.push_back({box, object.masks.empty() ? BoxMask{} : object.masks[0], object.box.id, group, corners});
        groups_.push_back({.best = std::move(object),
                           .whole = !is_cut(box, tile.seen, with_neighbours(tile)),
                           .kept = touches(box, tile.kept) && outline.empty() == corners.empty(),
                           .reach = box,
                           .parent = group,
                           .outline = outline,
                           .trust = std::move(trust)});
    }
    if (view.boxes.empty()) return;
    for (const TileView& earlier : views_) {
        for (const BoxPair& pair : pair_boxes(earlier, view, class_aware))
            unite(root(earlier.boxes[pair.earlier].group), root(view.boxes[pair.later].group), pair.disputed);
    }
    views_.push_back(std::move(view));
}

std::uint32_t BoxMerger::root(std::uint32_t group) {
    while (groups_[group].parent != group) group = groups_[group].parent = groups_[groups_[group].parent].parent;
    return group;
}

/// The class and the score are those of the better box. So are the box and the mask, if it saw the whole.
void BoxMerger::unite(std::uint32_t a, std::uint32_t b, bool disputed) {
    if (a == b) return;
    const auto rank = [&](std::uint32_t group) {
        return std::pair(groups_[group].whole, groups_[group].best.box.score);
    };
    if (rank(b) > rank(a)) std::swap(a, b);
    Group& into = groups_[a];
    Group from = std::exchange(groups_[b], {.parent = a});
    into.kept |= from.kept;
    into.disputed |= from.disputed || disputed;
    into.reach = into.reach | from.reach;
    if (!into.reported) into.reported = std::move(from.reported);
    into.outline.insert(into.outline.end(), from.outline.begin(), from.outline.end());
    if (into.outline.size() > most_outline_points) into.outline = corners_of(rect_around(into.outline, 0));
    if (!into.whole || into.disputed) into.join(from);
}

void BoxMerger::take(double row, bool in_a_web, Ended& ended) {
    constexpr std::uint32_t gone = UINT32_MAX;
    std::vector<Group> open;
    std::vector<std::uint32_t> places(groups_.size(), gone);
    for (std::uint32_t i = 0; i < groups_.size(); ++i) {
        Group& group = groups_[i];
        if (group.parent != i) continue;
        const bool goes_on = group.reach.bottom > row;
        if (in_a_web || !goes_on) join_masks(group.best, in_a_web ? row : 0, group.area_above);
        if (goes_on) {
            if (in_a_web && row - group.best.box.y >= longest_in_a_web) ended.objects.push_back({group.cut_at(row)});
            places[i] = static_cast<std::uint32_t>(open.size());
            open.push_back(std::exchange(group, {.parent = i}));
            open.back().parent = places[i];
        } else if (group.kept) {
            if (group.reported) ended.in_parts.push_back(group.with_rotation(group.all()));
            group.best.box = group.with_rotation(std::move(group.best.box));
            ended.objects.push_back(std::move(group.best));
        } else if (group.whole) {
            ended.unconfirmed.push_back(group.best.box);
        }
    }
    for (TileView& view : views_) {
        for (TileBox& box : view.boxes) box.group = places[root(box.group)];
        std::erase_if(view.boxes, [](const TileBox& box) { return box.group == gone; });
    }
    std::erase_if(views_, [row](const TileView& view) { return view.seen.bottom <= row || view.boxes.empty(); });
    groups_ = std::move(open);
}

void BoxMerger::list_long(double rows, std::vector<Item>& items) const {
    for (const Group& group : groups_) {
        if (Item item = group.all(); item.height > rows) items.push_back(group.with_rotation(std::move(item)));
    }
}

double BoxMerger::first_open_row() const {
    double row = INFINITY;
    for (const Group& group : groups_) row = std::min(row, group.best.box.y);
    return row;
}

}  // namespace sconce
