#include "rules/rule.hpp"

#include <algorithm>
#include <cmath>

#include "base/json_field.hpp"

namespace sconce::rules {
namespace {

constexpr std::array<std::pair<const char*, Measure>, 6> measures{{{"anomaly_score", Measure::anomaly_score},
                                                                   {"score", Measure::score},
                                                                   {"area", Measure::area},
                                                                   {"area_mm2", Measure::area_mm2},
                                                                   {"length", Measure::length},
                                                                   {"length_mm", Measure::length_mm}}};

std::vector<JsonField> labels_in(const JsonField& rule) {
    const std::optional<JsonField> label = rule.field("label");
    return label ? label->one_or_more(65536, "labels") : std::vector<JsonField>();
}

bool makes_items(const std::string& label, const StageInfo& info) {
    return label != info.background_label && std::ranges::binary_search(info.labels, label);
}

void check_label(const JsonField& label, std::span<const StageInfo> stages) {
    const std::string given = label.text();
    if (std::ranges::any_of(stages, [&](const StageInfo& info) { return makes_items(given, info); })) return;
    std::vector<std::string_view> known;
    for (const StageInfo& info : stages) {
        for (const std::string& name : info.labels) {
            if (name != info.background_label) known.emplace_back(name);
        }
    }
    if (known.empty()) label.reject("the classes have no names to check it against. Give the recipe \"labels\"");
    if (stages.size() == 1 && given == stages[0].background_label)
        label.reject("that is the background, which makes no regions");
    label.one_of(known, "label");
}

std::size_t find_stage(const JsonField& rule, std::span<const StageInfo> stages) {
    std::vector<std::string_view> names;
    names.reserve(stages.size());
    for (const StageInfo& info : stages) names.emplace_back(info.name);
    if (const std::optional<JsonField> stage = rule.field("stage")) {
        if (names[0].empty()) stage->reject("only a pipeline has stages");
        return stage->one_of(names, "stage");
    }
    if (stages.size() == 1) return 0;

    const std::vector<JsonField> labels = labels_in(rule);
    for (const JsonField& label : labels) check_label(label, stages);
    const auto suits = [&](const StageInfo& info) {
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

std::int32_t find_list(const JsonField& rule, const StageInfo& info) {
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

void check_score(const JsonField& field, const Range& range, const Rule& rule, const StageInfo& info) {
    const Range& possible = info.scores;
    const bool is_hidden = !possible.with_low && std::isfinite(range.low) && range.low < possible.low;
    const bool is_masked = !rule.if_absent && range.low > 0 && range.low < info.mask_threshold;
    if (is_hidden || is_masked) {
        field.reject(called(info), " lists nothing with a score of ", std::max(possible.low, info.mask_threshold),
                     " or less. Raise the limit, or lower output.threshold in the recipe");
    }
    if (!range.meets(possible, false)) field.reject("the scores of ", called(info), " are ", possible.text(""));
}

void check_size(const JsonField& field, const Condition& condition, const Rule& rule, const StageInfo& info) {
    if (rule.list == SCONCE_LIST_CLASSES)
        field.reject("only boxes and regions have a size, and this rule is about a class or an anomaly score");
    const Vertex pixel = condition.pixel;
    const Range possible{condition.is_area() ? static_cast<double>(info.min_area) * pixel.x * pixel.y
                                             : (rule.list == SCONCE_LIST_REGIONS ? std::max(pixel.x, pixel.y) : 0),
                         Range::none, rule.list == SCONCE_LIST_REGIONS};
    if (!condition.range.meets(possible, false)) {
        field.reject("for all that ", called(info), " lists it is ", possible.text(""),
                     condition.is_area() && info.min_area > 1 ? ". See output.min_area in the recipe" : "");
    }
}

/// A rule that gives a least size asks for every region from that size up.
void check_min_area(const JsonField& field, const Rule& rule, const StageInfo& info) {
    if (rule.if_absent || info.min_area <= 1) return;
    const double unlisted = static_cast<double>(info.min_area - 1);
    bool is_hidden = false;
    for (const Condition& condition : rule.conditions) {
        if (condition.is_score() || !std::isfinite(condition.range.low)) continue;
        const auto [x, y] = condition.pixel;
        // The longest region of an area is a diagonal line.
        const double largest = unlisted * (condition.is_area() ? x * y : std::hypot(x, y));
        if (!Range{condition.range.low, Range::none, condition.range.with_low}.holds(largest)) return;
        is_hidden = true;
    }
    if (!is_hidden) return;
    field.reject(called(info), " lists no region of fewer than ", info.min_area,
                 R"( pixels, and this rule asks for some. Lower output.min_area in the recipe, or give the rule )",
                 R"("area": {"at_least": )", info.min_area, '}');
}

void read_conditions(const JsonField& field, const StageInfo& info, const std::optional<Vertex>& pixel_mm, Rule& rule) {
    for (const auto& [key, measure] : measures) {
        const std::optional<JsonField> limits = field.field(key);
        if (!limits) continue;
        Condition& condition = rule.conditions.emplace_back(Condition{measure, read_range(*limits, false)});
        if (measure == Measure::area_mm2 || measure == Measure::length_mm) {
            if (!pixel_mm) limits->reject(R"(millimetres need "pixel_size_mm", such as {"x": 0.05, "y": 0.05})");
            condition.pixel = *pixel_mm;
        }
        if (measure == Measure::score) check_score(*limits, condition.range, rule, info);
        if (!condition.is_score()) check_size(*limits, condition, rule, info);
    }
    check_min_area(field, rule, info);
}

void read_how_many(const JsonField& field, const StageInfo& info, Rule& rule) {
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

Per read_per(const JsonField& field, const StageInfo& info, const Rule& rule) {
    constexpr std::array<std::string_view, 3> units{"frame", "crop", "push"};
    const std::optional<JsonField> given = field.field("per");
    if (!given) return rule.if_absent && info.runs_on_crops ? Per::crop : Per::frame;
    const auto per = static_cast<Per>(given->word(units, "unit"));
    if (!rule.count && !rule.if_absent) given->reject(R"(that has an effect only with "count" or "when": "absent")");
    if (rule.list == SCONCE_LIST_CLASSES) given->reject("only boxes and regions have that choice");
    if (per == Per::crop && !info.runs_on_crops) given->reject(called(info), " does not run on crops");
    if (per == Per::push && !info.name.empty()) given->reject("a pipeline takes no strips");
    return per;
}

}  // namespace

const Range* Rule::scores() const {
    return !conditions.empty() && conditions[0].is_score() ? &conditions[0].range : nullptr;
}

bool has_place(const Rule& rule, const StageInfo& info) {
    return rule.list != SCONCE_LIST_CLASSES || !info.name.empty();
}

void read_zones(const std::optional<JsonField>& list, bool applies, Zones& zones) {
    if (!list) return;
    zones.read(*list);
    if (!zones.empty() && !applies)
        list->reject("a class or an anomaly score is the whole frame's. Use a region of interest");
}

Rule read_rule(const JsonField& field, std::span<const StageInfo> stages, const std::optional<Vertex>& pixel_mm) {
    field.allow({"name", "stage", "label", "when", "count", "per", "score", "area", "area_mm2", "length", "length_mm",
                 "anomaly_score", "ignore"});
    Rule rule;
    if (const std::optional<JsonField> name = field.field("name")) rule.name = name->text();
    rule.stage = static_cast<std::uint32_t>(find_stage(field, stages));
    const StageInfo& info = stages[rule.stage];
    rule.list = find_list(field, info);
    for (const JsonField& label : labels_in(field)) {
        check_label(label, std::span(&info, 1));
        rule.labels.push_back(label.text());
    }
    rule.label_text = join(rule.labels, " or ");
    std::ranges::sort(rule.labels);
    read_how_many(field, info, rule);
    read_conditions(field, info, pixel_mm, rule);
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
