#include "rules/result_index.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "result/measures.hpp"

namespace sconce::rules {
namespace {

/// Whether their bounds share more than half of their union.
bool coincide(const Item& a, const Item& b) {
    const double width = std::min(a.x + a.width, b.x + b.width) - std::max(a.x, b.x);
    const double height = std::min(a.y + a.height, b.y + b.height) - std::max(a.y, b.y);
    return width > 0 && height > 0 && 3 * width * height > a.width * a.height + b.width * b.height;
}

/// Null if its class has no such name.
const Keypoint* find_keypoint(const Item& box, const KeypointChoice& choice) {
    const Keypoint& usual = box.keypoints.at(choice.index);
    if (choice.name.empty() || usual.name == choice.name) return &usual;
    const auto found = std::ranges::find(box.keypoints, choice.name, &Keypoint::name);
    return found != box.keypoints.end() ? &*found : nullptr;
}

double keypoint_measure(const Item& box, Measure measure, const Rule& rule, PixelSize scale) {
    double weakest = Range::none;
    std::array<Keypoint, 2> ends;
    for (std::size_t i = 0; i < rule.keypoints.size(); ++i) {
        const Keypoint* point = find_keypoint(box, rule.keypoints[i]);
        if (point == nullptr) return NAN;
        weakest = std::min(weakest, point->score);
        if (i < ends.size()) ends[i] = {point->x, point->y};
    }
    if (measure == Measure::keypoint_score) return weakest;
    if (weakest < seen_keypoint_score) return NAN;
    const auto& [from, to] = ends;
    return std::hypot((to.x - from.x) * scale.x, (to.y - from.y) * scale.y);
}

}  // namespace

const std::optional<std::vector<Item>>& ResultIndex::items(std::int32_t list) const {
    return list == SCONCE_LIST_CLASSES ? block_.classes : (list == SCONCE_LIST_BOXES ? block_.boxes : block_.regions);
}

ResultIndex::Notes& ResultIndex::notes(std::int32_t list) {
    return list == SCONCE_LIST_CLASSES ? classes_ : (list == SCONCE_LIST_BOXES ? boxes_ : regions_);
}

const Item& ResultIndex::item(std::int32_t list, std::int32_t index) const {
    const std::optional<std::vector<Item>>& all = items(list);
    if (!all || index < 0 || index >= std::ssize(*all))
        fail(SCONCE_ERROR_INTERNAL, "the engine gives a result with a crop of an item that it does not hold");
    return (*all)[static_cast<std::size_t>(index)];
}

const std::vector<std::int32_t>& ResultIndex::of_stage(std::int32_t list, std::uint32_t stage) {
    std::vector<std::vector<std::int32_t>>& by_stage = notes(list).by_stage;
    if (by_stage.empty()) {
        by_stage.resize(std::max(rules_.stages.size(), block_.stages.size()));
        for (std::int32_t index = 0; has_list(list) && index < std::ssize(*items(list)); ++index)
            by_stage.at(item(list, index).stage).push_back(index);
    }
    return by_stage[stage];
}

std::span<const CropBlock> ResultIndex::crops(std::uint32_t stage) const {
    return stage < block_.stages.size() ? block_.stages[stage].crops : std::span<const CropBlock>();
}

sconce_measures ResultIndex::all_measures(const Item& item, PixelSize scale) {
    if (item.contour.empty()) return measures_of(item, scale);
    auto known = std::ranges::find(measured_, scale, &RegionMeasures::scale);
    if (known == measured_.end()) known = measured_.insert(known, {scale, {}});
    known->of_regions.resize(block_.regions->size());
    std::optional<sconce_measures>& found =
        known->of_regions.at(static_cast<std::size_t>(&item - block_.regions->data()));
    if (!found) found = measures_of(item, scale);
    return *found;
}

double ResultIndex::measure(const Item& item, const Condition& condition, const Rule& rule) {
    const PixelSize scale = condition.scale(pixel_size(rule));
    switch (condition.measure) {
        case Measure::anomaly_score:
        case Measure::score:
            return item.score;
        case Measure::area:
            return quick_measures_of(item, scale).area;
        case Measure::width:
            return item.width * scale.x;
        case Measure::height:
            return item.height * scale.y;
        case Measure::centroid_x:
            return quick_measures_of(item, scale).centroid_x;
        case Measure::centroid_y:
            return quick_measures_of(item, scale).centroid_y;
        case Measure::length:
            return all_measures(item, scale).length;
        case Measure::breadth:
            return all_measures(item, scale).breadth;
        case Measure::perimeter:
            return all_measures(item, scale).perimeter;
        case Measure::angle:
            return all_measures(item, scale).angle;
        default:
            return keypoint_measure(item, condition.measure, rule, scale);
    }
}

bool ResultIndex::is_ignored(std::int32_t list, std::int32_t index) {
    if (rules_.ignored.empty() || index < 0) return false;
    const Item& place = item(list, index);
    std::vector<std::optional<bool>>& all = notes(list).ignored;
    all.resize(items(list)->size());
    std::optional<bool>& ignored = all[static_cast<std::size_t>(index)];
    if (!ignored) ignored = zones_.cover(place);
    return *ignored;
}

bool ResultIndex::is_doubtful(std::int32_t list, std::int32_t index) {
    if (block_.stages.empty() || list == SCONCE_LIST_CLASSES) return false;
    std::vector<bool>& doubtful = notes(list).doubtful;
    if (doubtful.empty()) {
        doubtful.resize(items(list)->size());
        mark_uninspected(list, doubtful);
        for (std::uint32_t stage = 0; stage < rules_.stages.size(); ++stage) {
            if (crops(stage).size() > 1) mark_repeats(list, stage, doubtful);
        }
    }
    return doubtful.at(static_cast<std::size_t>(index));
}

void ResultIndex::mark_uninspected(std::int32_t list, std::vector<bool>& doubtful) {
    std::vector<std::uint32_t> takers;
    for (std::uint32_t stage = 0; stage < rules_.stages.size(); ++stage) {
        const std::optional<StageInput>& input = rules_.stages[stage].input;
        if (!rules_.first_rule[stage] || !input || input->list != list) continue;
        takers.push_back(stage);
        for (const std::int32_t index : of_stage(list, input->stage)) {
            const Item& found = item(list, index);
            if (found.score < input->min_score && is_among(found.label, input->labels))
                doubtful[static_cast<std::size_t>(index)] = true;
        }
    }
    for (const std::uint32_t stage : takers) {
        for (const CropBlock& crop : crops(stage)) doubtful.at(static_cast<std::size_t>(crop.parent)) = false;
    }
}

void ResultIndex::mark_repeats(std::int32_t list, std::uint32_t stage, std::vector<bool>& doubtful) {
    std::vector<std::int32_t> order = of_stage(list, stage);
    const auto left_of = [&](std::int32_t index) { return item(list, index).x; };
    std::ranges::sort(order, {}, [&](std::int32_t index) { return std::pair(left_of(index), item(list, index).y); });
    for (auto at = order.begin(); at != order.end(); ++at) {
        const Item& first = item(list, *at);
        // An item that coincides with the first starts within its left half.
        for (auto next = at + 1; next != order.end() && left_of(*next) < first.x + first.width / 2;) {
            const Item& second = item(list, *next);
            if (second.parent != first.parent && second.id == first.id && coincide(first, second)) {
                doubtful[static_cast<std::size_t>(*next)] = true;
                break;  // it finds any third one in its turn
            }
            const bool is_below = second.y >= first.y + first.height;
            next = is_below ? std::ranges::upper_bound(next, order.end(), second.x, {}, left_of) : next + 1;
        }
    }
}

std::string place_text(const Item* place) {
    if (place == nullptr) return "the frame";
    return cat(place->label, " at (", std::llround(std::floor(place->x)), ", ", place->row, ')');
}

}  // namespace sconce::rules
