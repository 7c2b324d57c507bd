#include "rules/rule.hpp"

#include <algorithm>
#include <cmath>

#include "base/json_field.hpp"
#include "rules/size_check.hpp"

namespace sconce::rules {
namespace {

std::vector<JsonField> labels_in(const JsonField& rule, const char* key = "label") {
    const std::optional<JsonField> label = rule.field(key);
    return label ? label->one_or_more(65536, "labels") : std::vector<JsonField>();
}

bool makes_items(const std::string& label, const StageTraits& info) {
    return label != info.background_label && std::ranges::binary_search(info.labels, label);
}

void check_label(const JsonField& label, std::span<const StageTraits> stages) {
    const std::string given = label.text();
    if (std::ranges::any_of(stages, [&](const StageTraits& info) { return makes_items(given, info); })) return;
    std::vector<std::string_view> known;
    for (const StageTraits& info : stages) {
        for (const std::string& name : info.labels) {
            if (name != info.background_label) known.emplace_back(name);
        }
    }
    if (known.empty()) label.reject("the classes have no names to check it against. Give the recipe \"labels\"");
    if (stages.size() == 1 && given == stages[0].background_label)
        label.reject("that is the background, which makes no regions");
    label.one_of(known, "label");
}

std::size_t find_stage(const JsonField& rule, std::span<const StageTraits> stages) {
    std::vector<std::string_view> names;
    names.reserve(stages.size());
    for (const StageTraits& info : stages) names.emplace_back(info.name);
    if (const std::optional<JsonField> stage = rule.field("stage")) {
        if (names[0].empty()) stage->reject("only a pipeline has stages");
        return stage->one_of(names, "stage");
    }
    if (stages.size() == 1) return 0;

    const std::vector<JsonField> labels = labels_in(rule);
    for (const JsonField& label : labels) check_label(label, stages);
    const auto suits = [&](const StageTraits& info) {
        const auto is_known = [&](const JsonField& label) { return makes_items(label.text(), info); };
        return (!rule.field("anomaly_score") || info.has(gives::anomaly)) &&
               std::all_of(labels.begin(), labels.end(), is_known);
    };
    const auto found = std::count_if(stages.begin(), stages.end(), suits);
    if (found != 1) {
        rule.reject("that suits ", found, " stages, and must suit one. Give it a \"stage\", out of: ", join(names));
    }
    return static_cast<std::size_t>(std::find_if(stages.begin(), stages.end(), suits) - stages.begin());
}

std::int32_t find_list(const JsonField& rule, const StageTraits& info) {
    if (const std::optional<JsonField> score = rule.field("anomaly_score")) {
        if (!info.has(gives::anomaly)) score->reject("the task of ", called(info), " is not \"anomaly\"");
        if (const auto other = rule.field("score")) other->reject("that is a region's, and needs a rule of its own");
        return SCONCE_LIST_CLASSES;
    }
    if (info.list() == 0) rule.reject(called(info), " gives only tensors. Give its recipe a task");
    if (info.list() == SCONCE_LIST_REGIONS && !info.has_regions)
        rule.reject(called(info), " gives no regions: they are off in the options or the recipe, or it has no map");
    return info.list();
}

void check_score(const JsonField& field, const Range& range, const Rule& rule, const StageTraits& info) {
    const Range& possible = info.scores;
    const bool is_hidden = !possible.with_low && std::isfinite(range.low) && range.low < possible.low;
    const bool is_masked = !rule.if_absent && range.low > 0 && range.low < info.mask_threshold;
    if (is_hidden || is_masked) {
        field.reject(called(info), " lists nothing with a score of ", std::max(possible.low, info.mask_threshold),
                     " or less. Raise the limit, or lower output.threshold in the recipe");
    }
    if (!range.meets(possible, false)) field.reject("the scores of ", called(info), " are ", possible.text(""));
}

/// Fails if the items that the rule is about do not have that measure.
void check_has_measure(const JsonField& limits, const Condition& condition, const Rule& rule, const StageTraits& info) {
    if (rule.list == SCONCE_LIST_CLASSES)
        limits.reject("only boxes and regions have a size, and this rule is about a class or an anomaly score");
    if (condition.measure == Measure::angle && rule.list == SCONCE_LIST_BOXES && !info.has(gives::rotated_boxes))
        limits.reject("the boxes of ", called(info), " are upright. Only regions and rotated boxes have an angle");
    if (condition.measure >= Measure::keypoint_score && rule.keypoints.empty())
        limits.reject(called(info), " gives no key points");
    if (condition.measure == Measure::distance &&
        (rule.keypoints.size() != 2 || rule.keypoints[0].index == rule.keypoints[1].index))
        limits.reject(R"(a distance lies between two points. Name them, as in "keypoints": [0, 1])");
}

/// All of them, unless the rule names some.
std::vector<KeypointChoice> read_keypoints(const JsonField& field, const StageTraits& info) {
    std::vector<KeypointChoice> chosen;
    const std::optional<JsonField> given = field.field("keypoints");
    if (!given) {
        while (chosen.size() < info.keypoints.size()) chosen.push_back({chosen.size()});
        return chosen;
    }
    if (info.keypoints.empty()) given->reject(called(info), " gives no key points");
    const std::vector<std::string_view> names(info.keypoints.begin(), info.keypoints.end());
    for (const JsonField& point : given->one_or_more(names.size(), "key points")) {
        if (point.json().is_string() && !names[0].empty()) {
            chosen.push_back({point.one_of(names, "key point"), point.text()});
        } else {
            chosen.push_back({static_cast<std::size_t>(point.integer(0, static_cast<int>(names.size()) - 1))});
        }
    }
    return chosen;
}

/// One for each measure in each of its units, with no range yet.
std::vector<Condition> all_conditions() {
    std::vector<Condition> all;
    for (std::size_t i = 0; i < measure_table.size(); ++i) {
        for (const LengthUnit* unit : std::span(all_units).first(measure_table[i].dimension > 0 ? all_units.size() : 1))
            all.push_back({static_cast<Measure>(i), unit, {}});
    }
    return all;
}

void read_conditions(const JsonField& field, const StageTraits& info, Rule& rule) {
    rule.keypoints = read_keypoints(field, info);
    for (Condition& condition : all_conditions()) {
        const std::optional<JsonField> limits = field.field(condition.key().c_str());
        if (!limits) continue;
        condition.range = read_range(*limits, false);
        rule.conditions.push_back(condition);
        if (condition.measure == Measure::score) check_score(*limits, condition.range, rule, info);
        if (!condition.is_score()) check_has_measure(*limits, condition, rule, info);
        if (const std::string why = why_never_met(condition, info, rule.pixel_size); !why.empty()) limits->reject(why);
    }
    if (const std::string why = why_hidden(rule, info, rule.pixel_size); !why.empty()) field.reject(why);
    field.only_if(!rule.conditions.empty() && rule.conditions.back().measure >= Measure::keypoint_score, "keypoints",
                  R"(with "keypoint_score" or "distance")");
}

void read_inside(const JsonField& field, const StageTraits& info, Rule& rule) {
    for (const JsonField& label : labels_in(field, "inside")) {
        if (rule.list == SCONCE_LIST_CLASSES) label.reject("only boxes and regions lie inside others");
        if (info.runs_on_crops && !makes_items(label.text(), info)) {
            label.reject(called(info), R"( has no such label. To count in each item that it was cut from, )",
                         R"(write "per": "parent" in place of "inside")");
        }
        check_label(label, std::span(&info, 1));
        if (std::ranges::binary_search(rule.labels, label.text())) label.reject("that is the rule's own label");
        rule.inside.push_back(label.text());
    }
    std::ranges::sort(rule.inside);
}

void read_how_many(const JsonField& field, const StageTraits& info, Rule& rule) {
    constexpr std::array<std::string_view, 2> states{"present", "absent"};
    const std::optional<JsonField> when = field.field("when");
    const std::optional<JsonField> count = field.field("count");
    if (when && count) field.reject(R"(may have only one of "when" and "count")");
    rule.if_absent = when && when->word(states, "state") == 1;
    if (!count) return;
    rule.count = read_range(*count, true);
    const bool one_score = info.name.empty() && rule.list == SCONCE_LIST_CLASSES;
    const Range possible{0, one_score ? 1 : (info.most_items > 0 ? info.most_items : Range::none)};
    if (!rule.count->meets(possible, true))
        count->reject("the count of ", called(info), " is a whole number, ", possible.text(""));
}

Per read_per(const JsonField& field, const StageTraits& info, const Rule& rule) {
    constexpr std::array<std::string_view, 4> units{"frame", "crop", "push", "parent"};
    const std::optional<JsonField> given = field.field("per");
    if (!given && !rule.inside.empty() && (rule.count || rule.if_absent)) return Per::parent;
    if (!given) return rule.if_absent && info.runs_on_crops ? Per::crop : Per::frame;
    auto per = static_cast<Per>(given->word(units, "unit"));
    if (per == Per::parent && rule.inside.empty()) per = Per::crop;
    if (!rule.count && !rule.if_absent) given->reject(R"(that has an effect only with "count" or "when": "absent")");
    if (rule.list == SCONCE_LIST_CLASSES) given->reject("only boxes and regions have that choice");
    if (per == Per::crop && !info.runs_on_crops)
        given->reject(called(info),
                      R"( does not run on crops. To count in each item with some label, name that under "inside")");
    if (per == Per::push && !info.name.empty()) given->reject("a pipeline takes no strips");
    return per;
}

}  // namespace

const Range* Rule::scores() const {
    return !conditions.empty() && conditions[0].is_score() ? &conditions[0].range : nullptr;
}

bool Rule::is_physical() const {
    return ignored.is_physical() ||
           std::ranges::any_of(conditions, [](const Condition& one) { return one.unit != nullptr; });
}

bool has_place(const Rule& rule, const StageTraits& info) {
    return rule.list != SCONCE_LIST_CLASSES || !info.name.empty();
}

void read_zones(const std::optional<JsonField>& list, bool applies, Zones& zones) {
    if (!list) return;
    zones.read(*list);
    if (!zones.empty() && !applies)
        list->reject("a class or an anomaly score is the whole frame's. Use a region of interest");
}

Rule read_rule(const JsonField& field, std::span<const StageTraits> stages, PixelSize pixel_size) {
    std::vector<std::string> measure_keys;
    for (const Condition& condition : all_conditions()) measure_keys.push_back(condition.key());
    field.allow({"name",       "stage",     "label",          "inside",        "when",       "count",
                 "per",        "ignore",    "score",          "anomaly_score", "area",       "area_mm2",
                 "length",     "length_mm", "breadth",        "breadth_mm",    "perimeter",  "perimeter_mm",
                 "width",      "width_mm",  "height",         "height_mm",     "angle",      "centroid_x",
                 "centroid_y", "keypoints", "keypoint_score", "distance",      "distance_mm"},
                measure_keys);
    Rule rule;
    rule.pixel_size = pixel_size;
    if (const std::optional<JsonField> name = field.field("name")) rule.name = name->text();
    rule.stage = static_cast<std::uint32_t>(find_stage(field, stages));
    const StageTraits& info = stages[rule.stage];
    rule.list = find_list(field, info);
    for (const JsonField& label : labels_in(field)) {
        check_label(label, std::span(&info, 1));
        rule.labels.push_back(label.text());
    }
    rule.label_text = join(rule.labels, " or ");
    std::ranges::sort(rule.labels);
    read_inside(field, info, rule);
    read_how_many(field, info, rule);
    read_conditions(field, info, rule);
    rule.per = read_per(field, info, rule);
    if (rule.if_absent && rule.list == SCONCE_LIST_CLASSES && rule.conditions.empty()) {
        const auto is_named = [&](const std::string& label) { return is_among(label, rule.labels); };
        if (std::ranges::all_of(info.labels, is_named))
            field.reject("some class is always the best. Name only the labels that pass");
    }
    read_zones(field.field("ignore"), has_place(rule, info), rule.ignored);
    return rule;
}

}  // namespace sconce::rules
