#include "rules/rule.hpp"

#include <algorithm>
#include <cmath>

#include "rules/entry.hpp"

namespace sconce::line {
namespace {

constexpr std::array<std::pair<const char*, Measure>, 6> measures{{{"anomaly_score", Measure::anomaly_score},
                                                                   {"score", Measure::score},
                                                                   {"area", Measure::area},
                                                                   {"area_mm2", Measure::area_mm2},
                                                                   {"length", Measure::length},
                                                                   {"length_mm", Measure::length_mm}}};

std::vector<Entry> labels_in(const Entry& rule) {
    const std::optional<Entry> label = rule.find("label");
    return label ? label->one_or_more(65536, "labels") : std::vector<Entry>();
}

bool makes_items(const std::string& label, const Subject& subject) {
    return label != subject.background && std::ranges::binary_search(subject.labels, label);
}

void check_label(const Entry& label, std::span<const Subject> subjects) {
    const std::string given = label.text();
    if (std::ranges::any_of(subjects, [&](const Subject& subject) { return makes_items(given, subject); })) return;
    std::vector<std::string_view> known;
    for (const Subject& subject : subjects) {
        for (const std::string& name : subject.labels) {
            if (name != subject.background) known.emplace_back(name);
        }
    }
    if (known.empty()) label.refuse("the classes have no names to check it against. Give the recipe \"labels\"");
    if (subjects.size() == 1 && given == subjects[0].background)
        label.refuse("that is the background, which makes no regions");
    label.one_of(known, "label");
}

std::size_t find_stage(const Entry& rule, std::span<const Subject> subjects) {
    std::vector<std::string_view> names;
    names.reserve(subjects.size());
    for (const Subject& subject : subjects) names.emplace_back(subject.stage);
    if (const std::optional<Entry> stage = rule.find("stage")) {
        if (names[0].empty()) stage->refuse("only a pipeline has stages");
        return stage->one_of(names, "stage");
    }
    if (subjects.size() == 1) return 0;

    const std::vector<Entry> labels = labels_in(rule);
    for (const Entry& label : labels) check_label(label, subjects);
    const auto suits = [&](const Subject& subject) {
        const auto is_known = [&](const Entry& label) { return makes_items(label.text(), subject); };
        return (!rule.find("anomaly_score") || subject.task == SCONCE_TASK_ANOMALY) &&
               std::all_of(labels.begin(), labels.end(), is_known);
    };
    const auto found = std::count_if(subjects.begin(), subjects.end(), suits);
    if (found != 1) {
        rule.refuse("that suits ", found, " stages, and must suit one. Give it a \"stage\", out of: ", join(names));
    }
    return static_cast<std::size_t>(std::find_if(subjects.begin(), subjects.end(), suits) - subjects.begin());
}

std::int32_t find_list(const Entry& rule, const Subject& subject) {
    if (const std::optional<Entry> score = rule.find("anomaly_score")) {
        if (subject.task != SCONCE_TASK_ANOMALY) score->refuse("the task of ", called(subject), " is not \"anomaly\"");
        if (const auto other = rule.find("score")) other->refuse("that is a region's, and needs a rule of its own");
        return SCONCE_LIST_CLASSES;
    }
    if (subject.task == SCONCE_TASK_CLASSIFY) return SCONCE_LIST_CLASSES;
    if (subject.task == SCONCE_TASK_DETECT) return SCONCE_LIST_BOXES;
    if (subject.task == SCONCE_TASK_RAW) rule.refuse(called(subject), " gives only tensors. Give its recipe a task");
    if (!subject.has_regions)
        rule.refuse(called(subject), " gives no regions: they are off in the options or the recipe, or it has no map");
    return SCONCE_LIST_REGIONS;
}

void check_score(const Entry& entry, const Range& range, const Rule& rule, const Subject& subject) {
    const Range& possible = subject.scores;
    const bool is_hidden = !possible.with_low && std::isfinite(range.low) && range.low < possible.low;
    const bool is_masked = !rule.if_absent && range.low > 0 && range.low < subject.mask_threshold;
    if (is_hidden || is_masked) {
        entry.refuse(called(subject), " lists nothing with a score of ", std::max(possible.low, subject.mask_threshold),
                     " or less. Raise the limit, or lower output.threshold in the recipe");
    }
    if (!range.meets(possible, false)) entry.refuse("the scores of ", called(subject), " are ", possible.text(""));
}

void check_size(const Entry& entry, const Condition& condition, const Rule& rule, const Subject& subject) {
    if (rule.list == SCONCE_LIST_CLASSES)
        entry.refuse("only boxes and regions have a size, and this rule is about a class or an anomaly score");
    const Point pixel = condition.pixel;
    const Range possible{condition.is_area() ? subject.least_area * pixel.x * pixel.y
                                             : (rule.list == SCONCE_LIST_REGIONS ? std::max(pixel.x, pixel.y) : 0),
                         Range::none, rule.list == SCONCE_LIST_REGIONS};
    if (!condition.range.meets(possible, false)) {
        entry.refuse("for all that ", called(subject), " lists it is ", possible.text(""),
                     condition.is_area() && subject.least_area > 1 ? ". See output.min_area in the recipe" : "");
    }
}

/// A rule that gives a least size asks for every region from that size up.
void check_min_area(const Entry& entry, const Rule& rule, const Subject& subject) {
    if (rule.if_absent || subject.least_area <= 1) return;
    const double unlisted = subject.least_area - 1;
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
    entry.refuse(called(subject), " lists no region of fewer than ", subject.least_area,
                 R"( pixels, and this rule asks for some. Lower output.min_area in the recipe, or give the rule )",
                 R"("area": {"at_least": )", subject.least_area, '}');
}

void read_conditions(const Entry& entry, const Subject& subject, const std::optional<Point>& pixel_mm, Rule& rule) {
    for (const auto& [key, measure] : measures) {
        const std::optional<Entry> limits = entry.find(key);
        if (!limits) continue;
        Condition& condition = rule.conditions.emplace_back(Condition{measure, read_range(*limits, false)});
        if (measure == Measure::area_mm2 || measure == Measure::length_mm) {
            if (!pixel_mm) limits->refuse(R"(millimetres need "pixel_size_mm", such as {"x": 0.05, "y": 0.05})");
            condition.pixel = *pixel_mm;
        }
        if (measure == Measure::score) check_score(*limits, condition.range, rule, subject);
        if (!condition.is_score()) check_size(*limits, condition, rule, subject);
    }
    check_min_area(entry, rule, subject);
}

void read_how_many(const Entry& entry, const Subject& subject, Rule& rule) {
    constexpr std::array<std::string_view, 2> states{"present", "absent"};
    const std::optional<Entry> when = entry.find("when");
    const std::optional<Entry> count = entry.find("count");
    if (when && count) entry.refuse(R"(may have only one of "when" and "count")");
    rule.if_absent = when && when->choice(states, "state") == 1;
    if (!count) return;
    rule.count = read_range(*count, true);
    const bool one_score = subject.stage.empty() && rule.list == SCONCE_LIST_CLASSES;
    const Range possible{0, one_score ? 1 : subject.most_items};
    if (!rule.count->meets(possible, true))
        count->refuse("the count of ", called(subject), " is a whole number, ", possible.text(""));
}

Per read_per(const Entry& entry, const Subject& subject, const Rule& rule) {
    constexpr std::array<std::string_view, 3> units{"frame", "crop", "push"};
    const std::optional<Entry> given = entry.find("per");
    if (!given) return rule.if_absent && subject.runs_on_crops ? Per::crop : Per::frame;
    const auto per = static_cast<Per>(given->choice(units, "unit"));
    if (!rule.count && !rule.if_absent) given->refuse(R"(that has an effect only with "count" or "when": "absent")");
    if (rule.list == SCONCE_LIST_CLASSES) given->refuse("only boxes and regions have that choice");
    if (per == Per::crop && !subject.runs_on_crops) given->refuse(called(subject), " does not run on crops");
    if (per == Per::push && !subject.stage.empty()) given->refuse("a pipeline takes no strips");
    return per;
}

}  // namespace

const Range* Rule::scores() const {
    return !conditions.empty() && conditions[0].is_score() ? &conditions[0].range : nullptr;
}

bool has_place(const Rule& rule, const Subject& subject) {
    return rule.list != SCONCE_LIST_CLASSES || !subject.stage.empty();
}

void read_zones(const std::optional<Entry>& list, bool applies, Zones& zones) {
    if (!list) return;
    zones.read(*list);
    if (!zones.empty() && !applies)
        list->refuse("a class or an anomaly score is the whole frame's. Use a region of interest");
}

Rule read_rule(const Entry& entry, std::span<const Subject> subjects, const std::optional<Point>& pixel_mm) {
    entry.allow({"name", "stage", "label", "when", "count", "per", "score", "area", "area_mm2", "length", "length_mm",
                 "anomaly_score", "ignore"});
    Rule rule;
    if (const std::optional<Entry> name = entry.find("name")) rule.name = name->text();
    rule.stage = static_cast<std::uint32_t>(find_stage(entry, subjects));
    const Subject& subject = subjects[rule.stage];
    rule.list = find_list(entry, subject);
    for (const Entry& label : labels_in(entry)) {
        check_label(label, std::span(&subject, 1));
        rule.labels.push_back(label.text());
    }
    rule.label_text = join(rule.labels, " or ");
    std::ranges::sort(rule.labels);
    read_how_many(entry, subject, rule);
    read_conditions(entry, subject, pixel_mm, rule);
    rule.per = read_per(entry, subject, rule);
    if (rule.if_absent && rule.list == SCONCE_LIST_CLASSES && rule.conditions.empty()) {
        const auto is_named = [&](const std::string& label) { return is_among(label, rule.labels); };
        if (std::ranges::all_of(subject.labels, is_named))
            entry.refuse("some class is always the best. Name only the labels that pass");
    }
    read_zones(entry.find("ignore"), has_place(rule, subject), rule.ignored);
    return rule;
}

}  // namespace sconce::line
