#include "rules/result_index.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/geometry.hpp"

namespace sconce::rules {
namespace {

/// Whether their bounds share more than half of their union.
bool coincide(const Item& a, const Item& b) {
    const double width = std::min(a.x + a.width, b.x + b.width) - std::max(a.x, b.x);
    const double height = std::min(a.y + a.height, b.y + b.height) - std::max(a.y, b.y);
    return width > 0 && height > 0 && 3 * width * height > a.width * a.height + b.width * b.height;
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

double ResultIndex::measure(const Item& item, const Condition& condition) {
    if (condition.is_score()) return item.score;
    const Vertex pixel = condition.pixel;
    if (condition.is_area())
        return (item.area > 0 ? static_cast<double>(item.area) : item.width * item.height) * pixel.x * pixel.y;
    if (item.contour.empty()) return std::max(item.width * pixel.x, item.height * pixel.y);

    auto known = std::ranges::find_if(
        lengths_, [&](const Lengths& lengths) { return lengths.pixel.x == pixel.x && lengths.pixel.y == pixel.y; });
    if (known == lengths_.end()) known = lengths_.insert(known, {pixel, std::vector<double>(block_.regions->size())});
    double& length = known->of_regions[static_cast<std::size_t>(&item - block_.regions->data())];
    if (length == 0) length = smallest_box(item.contour, pixel.x, pixel.y).length;
    return length;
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
