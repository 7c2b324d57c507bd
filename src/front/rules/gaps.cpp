#include "rules/gaps.hpp"

#include <algorithm>
#include <cmath>

#include "base/limits.hpp"
#include "base/text.hpp"

namespace sconce::rules {
namespace {

/// The pixels of one axis that a centre crop keeps. An odd pixel that is cut off counts at both ends.
Stretch kept_by_crop(std::uint32_t start, std::int64_t source, std::int64_t input, std::int64_t resized) {
    const double cut = std::ceil(static_cast<double>(std::max<std::int64_t>(resized - input, 0)) / 2) *
                       static_cast<double>(source) / static_cast<double>(std::max<std::int64_t>(resized, 1));
    return {pixel_from(start + cut), pixel_from(start + static_cast<double>(source) - cut)};
}

/// Adds the parts of `wanted` that the network does not see when it is given `image`.
void add_cut_edges(const sconce_rect& image, const Item& wanted, const StageTraits& info, std::vector<Item>& edges) {
    const std::int64_t shorter = std::max(std::min(image.width, image.height), 1U);
    const std::int64_t side = info.short_side;
    const Stretch x = kept_by_crop(image.x, image.width, info.width, side * image.width / shorter);
    const Stretch y = kept_by_crop(image.y, image.height, info.height, side * image.height / shorter);
    const auto add = [&](double left, double top, double right, double bottom) {
        left = std::max(left, pixel_from(wanted.x));
        top = std::max(top, pixel_from(wanted.y));
        right = std::min(right, pixel_from(wanted.x + wanted.width));
        bottom = std::min(bottom, pixel_from(wanted.y + wanted.height));
        if (left < right && top < bottom)
            edges.push_back({.x = left, .y = top, .width = right - left, .height = bottom - top});
    };
    constexpr double endless = Range::none;
    add(-endless, -endless, x.begin, endless);
    add(x.end, -endless, endless, endless);
    add(x.begin, -endless, x.end, y.begin);
    add(x.begin, y.end, x.end, endless);
}

/// For a crop that was turned upright, with its parent in the middle.
bool loses_edges(const RotatedRect& crop, const Item& parent, const StageTraits& info) {
    const auto pixels = [](double side) {
        return static_cast<std::uint32_t>(std::clamp<double>(side + 0.5, 1, max_side));
    };
    const sconce_rect image{0, 0, pixels(crop.width), pixels(crop.height)};
    const RotatedRect wanted = parent.rotated.value_or(crop);
    std::vector<Item> edges;
    add_cut_edges(image,
                  {.x = (image.width - wanted.width) / 2,
                   .y = (image.height - wanted.height) / 2,
                   .width = wanted.width,
                   .height = wanted.height},
                  info, edges);
    return !edges.empty();
}

void find_cut_edges(std::uint32_t stage, const ResultIndex& result, const sconce_rect& roi, std::vector<Gap>& gaps) {
    const StageTraits& info = result.rules().stages[stage];
    std::vector<Item> edges;
    if (!info.runs_on_crops) add_cut_edges(roi, area_as_item(roi), info, edges);
    for (const CropBlock& crop : result.crops(stage)) {
        // A crop's margin is there to be lost.
        const Item* parent = result.parent(crop.parent_list, crop.parent);
        if (parent == nullptr) continue;
        if (!crop.rotated) {
            add_cut_edges(crop.area, *parent, info, edges);
        } else if (loses_edges(*crop.rotated, *parent, info)) {
            edges.push_back(*parent);
        }
    }
    if (edges.empty()) return;
    gaps.push_back({.cause = Gap::Cause::crop,
                    .stage = stage,
                    .text = cat(called(info), R"( did not see them, because its recipe has "fit": "crop". )",
                                R"(Choose another fit, or add "allow_crop": true to the rules)"),
                    .areas = std::move(edges)});
}

/// The items that pass a stage's filter, and that it did not run on.
void find_not_taken(std::uint32_t stage, ResultIndex& result, std::vector<Gap>& gaps) {
    const StageTraits& info = result.rules().stages[stage];
    const StageInput& input = *info.input;
    std::vector<std::int32_t> taken;
    for (const CropBlock& crop : result.crops(stage)) taken.push_back(crop.parent);
    std::ranges::sort(taken);
    std::vector<std::int32_t> over_top;
    std::vector<std::int32_t> flat;
    for (const std::int32_t index : result.of_stage(input.list, input.stage)) {
        const Item& item = result.item(input.list, index);
        if (item.score < input.min_score || !is_among(item.label, input.labels)) continue;
        const bool is_over_top = input.has_top && item.width > 0 && item.height > 0;
        if (!std::ranges::binary_search(taken, index)) (is_over_top ? over_top : flat).push_back(index);
    }
    const auto add = [&](std::vector<std::int32_t>& items, const char* why) {
        if (items.empty()) return;
        gaps.push_back({.cause = Gap::Cause::not_taken,
                        .stage = stage,
                        .text = cat(called(info), " did not run on it, because ", why),
                        .list = input.list,
                        .items = std::move(items)});
    };
    add(flat, "it covers no pixel");
    if (!result.rules().allows_top) add(over_top, R"(of its "top". Raise that, or add "allow_top": true to the rules)");
}

/// Whether the rule would read, or run on, what the gap hides.
bool reaches(const Gap& gap, const Rule& rule, const RuleSet& rules) {
    const bool is_cap = gap.cause == Gap::Cause::cap;
    if (gap.stage == rule.stage) {
        // A classifier always lists its best class.
        const bool reads_best = rule.if_absent || rule.labels.empty();
        if (is_cap && reads_best && rules.stages[rule.stage].list() == SCONCE_LIST_CLASSES) return false;
        const bool by_score = is_cap && rule.scores() != nullptr && !rule.is_about_anomaly() && rule.inside.empty();
        return !by_score || rule.scores()->meets({-Range::none, gap.best_score}, false);
    }
    for (const StageTraits* at = &rules.stages[rule.stage]; at->input; at = &rules.stages[at->input->stage]) {
        if (at->input->stage == gap.stage)
            return !is_cap || (!at->input->is_tensor && gap.best_score >= at->input->min_score);
    }
    return false;
}

/// More items cannot break a rule that only asks for enough of them.
bool more_could_break(const Gap& gap, const Rule& rule, std::uint64_t picked) {
    if (rule.list == SCONCE_LIST_CLASSES && (!rule.count || gap.cause == Gap::Cause::crop)) return true;
    if (rule.per == Per::parent) return true;
    const bool hides_crops = gap.stage != rule.stage || gap.cause == Gap::Cause::not_taken;
    if (rule.per == Per::crop) return hides_crops || !rule.if_absent;
    if (rule.count) return rule.count->meets({static_cast<double>(picked) + 1}, true);
    return !rule.if_absent;
}

/// Whether a rule fails every item that the stage could take, so that finding none is the only way to pass.
bool fails_all_that_it_takes(const StageInput& input, const RuleSet& rules) {
    const StageTraits& source = rules.stages[input.stage];
    const auto fails = [&](const std::string& label) {
        return (!label.empty() && label == source.background_label) ||
               std::ranges::any_of(rules.fail_if, [&](const Rule& rule) {
                   return rule.stage == input.stage && rule.list == input.list && rule.conditions.empty() &&
                          rule.inside.empty() && !rule.if_absent && !rule.count && is_among(label, rule.labels);
               });
    };
    const std::vector<std::string>& labels = input.labels.empty() ? source.labels : input.labels;
    return labels.empty() ? fails("") : std::ranges::all_of(labels, fails);
}

}  // namespace

Item area_as_item(const sconce_rect& area) {
    const auto real = [](std::uint32_t value) { return static_cast<double>(value); };
    return {.x = real(area.x), .y = real(area.y), .width = real(area.width), .height = real(area.height)};
}

std::vector<Gap> find_gaps(ResultIndex& result, const sconce_rect& roi) {
    const RuleSet& rules = result.rules();
    std::vector<Gap> gaps;
    for (std::uint32_t stage = 0; stage < rules.stages.size(); ++stage) {
        if (!rules.first_rule[stage]) continue;
        const StageTraits& info = rules.stages[stage];
        // Of a stage's omissions, the one with the best score says all that the others do.
        const Omission* worst = nullptr;
        for (const Omission& omission : result.block().omissions) {
            if (omission.stage == stage && (worst == nullptr || omission.best_score > worst->best_score))
                worst = &omission;
        }
        if (worst != nullptr) gaps.push_back({Gap::Cause::cap, stage, worst->text, worst->best_score});
        if (info.short_side > 0) find_cut_edges(stage, result, roi, gaps);
        if (info.input && info.input->list != 0) find_not_taken(stage, result, gaps);
    }
    return gaps;
}

std::optional<Reason> weigh_gap(const Gap& gap, std::uint32_t number, std::uint64_t picked, ResultIndex& result,
                                ZoneRows& zones) {
    const Rule& rule = result.rules().fail_if[number];
    if (!reaches(gap, rule, result.rules()) || !more_could_break(gap, rule, picked)) return std::nullopt;
    Reason reason{number, 0, -1, "not inspected", gap.text};
    if (gap.cause == Gap::Cause::crop) {
        if (rule.allows_crop) return std::nullopt;
        const auto open = std::ranges::find_if(gap.areas, [&](const Item& area) { return !zones.cover(area); });
        if (open == gap.areas.end()) return std::nullopt;
        const auto whole = [](double value) { return std::llround(value); };
        reason.text = cat(whole(open->width), " x ", whole(open->height), " pixels at (", whole(open->x), ", ",
                          whole(open->y), "): ", gap.text);
    } else if (gap.cause == Gap::Cause::not_taken) {
        const auto is_open = [&](std::int32_t index) { return !zones.cover(result.item(gap.list, index)); };
        const auto open = std::ranges::find_if(gap.items, is_open);
        if (open == gap.items.end()) return std::nullopt;
        const auto more = std::count_if(open + 1, gap.items.end(), is_open);
        reason.list = gap.list;
        reason.index = *open;
        reason.text = cat(place_text(&result.item(gap.list, *open)), more > 0 ? cat(", and ", more, " more") : "", ": ",
                          gap.text);
    }
    return reason;
}

std::optional<Reason> weigh_emptiness(ResultIndex& result) {
    const RuleSet& rules = result.rules();
    if (rules.allows_empty) return std::nullopt;
    for (std::uint32_t finder = 0; finder < rules.stages.size(); ++finder) {
        if (rules.stages[finder].runs_on_crops) continue;
        std::optional<std::uint32_t> idle;
        bool is_any_inspected = false;
        for (std::uint32_t stage = 0; stage < rules.stages.size(); ++stage) {
            const std::optional<StageInput>& input = rules.stages[stage].input;
            if (!rules.first_rule[stage] || !input || input->stage != finder || input->list == 0) continue;
            const auto counts = [&](const CropBlock& crop) {
                return !result.is_ignored(crop.parent_list, crop.parent);
            };
            is_any_inspected |= std::ranges::any_of(result.crops(stage), counts);
            if (!is_any_inspected && !idle && !fails_all_that_it_takes(*input, rules)) idle = stage;
        }
        if (is_any_inspected || !idle) continue;
        return Reason{*rules.first_rule[*idle], 0, -1, "empty frame",
                      cat(called(rules.stages[finder]), " found nothing for ", called(rules.stages[*idle]),
                          R"( to inspect. If such a frame is good, add "allow_empty": true to the rules)")};
    }
    return std::nullopt;
}

}  // namespace sconce::rules
