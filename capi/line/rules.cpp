#include "line/rules.hpp"

#include <algorithm>
#include <cmath>

#include "base/limits.hpp"
#include "base/sha256.hpp"
#include "line/entry.hpp"
#include "os/file.hpp"
#include "os/path.hpp"

namespace sconce::line {
namespace {

constexpr std::array<std::pair<const char*, Measure>, 6> measures{{{"anomaly_score", Measure::anomaly_score},
                                                                   {"score", Measure::score},
                                                                   {"area", Measure::area},
                                                                   {"area_mm2", Measure::area_mm2},
                                                                   {"length", Measure::length},
                                                                   {"length_mm", Measure::length_mm}}};

std::string called(const Subject& subject) {
    return subject.stage.empty() ? "the model" : cat("the stage \"", subject.stage, '"');
}

std::vector<Entry> labels_in(const Entry& rule) {
    const std::optional<Entry> label = rule.find("label");
    if (!label) return {};
    return label->json().is_array() ? label->list(1, 65536, "labels") : std::vector{*label};
}

void check_label(const Entry& label, std::span<const Subject> subjects) {
    std::vector<std::string_view> known;
    for (const Subject& subject : subjects) {
        for (const std::string& name : subject.labels) {
            if (name != subject.background) known.emplace_back(name);
        }
    }
    if (known.empty()) label.refuse("the classes have no names to check it against. Give the recipe \"labels\"");
    if (subjects.size() == 1 && label.text() == subjects[0].background)
        label.refuse("that is the background, which makes no regions");
    label.one_of(known, "label");
}

std::size_t find_stage(const Entry& rule, const std::vector<Subject>& subjects) {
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
        const auto is_known = [&](const Entry& label) {
            return label.text() != subject.background &&
                   std::count(subject.labels.begin(), subject.labels.end(), label.text()) > 0;
        };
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

void check_score(const Entry& entry, const Range& range, const Subject& subject) {
    const Range& possible = subject.scores;
    if (!possible.with_low && std::isfinite(range.low) && range.low < possible.low) {
        entry.refuse(called(subject), " lists nothing with a score of ", possible.low,
                     " or less. Raise the limit, or lower output.threshold in the recipe");
    }
    if (!range.meets(possible, false)) entry.refuse("the scores of ", called(subject), " are ", possible.text(""));
}

void check_size(const Entry& entry, const Condition& condition, const Rule& rule, const Subject& subject,
                const Rules& rules) {
    if (rule.list == SCONCE_LIST_CLASSES)
        entry.refuse("only boxes and regions have a size, and this rule is about a class or an anomaly score");
    const bool is_area = condition.measure == Measure::area || condition.measure == Measure::area_mm2;
    const bool in_mm = condition.measure == Measure::area_mm2 || condition.measure == Measure::length_mm;
    if (in_mm && !rules.pixel_mm) entry.refuse(R"(millimetres need "pixel_size_mm", such as {"x": 0.05, "y": 0.05})");
    const Point pixel = in_mm ? *rules.pixel_mm : Point{1, 1};
    const Range possible{is_area ? subject.least_area * pixel.x * pixel.y
                                 : (rule.list == SCONCE_LIST_REGIONS ? std::max(pixel.x, pixel.y) : 0),
                         Range::none, rule.list == SCONCE_LIST_REGIONS};
    if (!condition.range.meets(possible, false)) {
        entry.refuse("for all that ", called(subject), " lists it is ", possible.text(""),
                     is_area && subject.least_area > 1 ? ". See output.min_area in the recipe" : "");
    }
}

void read_how_many(const Entry& entry, const Subject& subject, Rule& rule) {
    constexpr std::array<std::string_view, 2> states{"present", "absent"};
    const std::optional<Entry> when = entry.find("when");
    const std::optional<Entry> count = entry.find("count");
    if (when && count) entry.refuse(R"(may have only one of "when" and "count")");
    rule.if_absent = when && when->one_of(states, "state") == 1;
    if (!count) return;
    rule.count = read_range(*count, true);
    const bool one_score = subject.stage.empty() && rule.list == SCONCE_LIST_CLASSES;
    const Range possible{0, one_score ? 1 : subject.most_items};
    if (!rule.count->meets(possible, true))
        count->refuse("the count of ", called(subject), " is a whole number, ", possible.text(""));
}

/// A class lies where its parent does, and only a pipeline has those.
bool has_place(const Rule& rule, const Subject& subject) {
    return rule.list != SCONCE_LIST_CLASSES || !subject.stage.empty();
}

void read_zones(const std::optional<Entry>& list, bool applies, Zones& zones) {
    if (!list) return;
    zones.read(*list);
    if (!zones.empty() && !applies)
        list->refuse("a class or an anomaly score is the whole frame's. Use a region of interest");
}

Rule read_rule(const Entry& entry, const std::vector<Subject>& subjects, const Rules& rules) {
    entry.allow({"name", "stage", "label", "when", "count", "score", "area", "area_mm2", "length", "length_mm",
                 "anomaly_score", "ignore"});
    Rule rule;
    const std::optional<Entry> name = entry.find("name");
    rule.name = name ? name->text() : cat("fail_if[", rules.fail_if.size(), ']');
    rule.stage = static_cast<std::uint32_t>(find_stage(entry, subjects));
    const Subject& subject = subjects[rule.stage];
    rule.list = find_list(entry, subject);
    for (const Entry& label : labels_in(entry)) {
        check_label(label, std::span(&subject, 1));
        rule.labels.push_back(label.text());
    }
    for (const auto& [key, measure] : measures) {
        const std::optional<Entry> limits = entry.find(key);
        if (!limits) continue;
        const Condition& condition = rule.conditions.emplace_back(Condition{measure, read_range(*limits, false)});
        if (measure == Measure::score) {
            check_score(*limits, condition.range, subject);
        } else if (measure != Measure::anomaly_score) {
            check_size(*limits, condition, rule, subject, rules);
        }
    }
    read_how_many(entry, subject, rule);
    if (rule.if_absent && rule.list == SCONCE_LIST_CLASSES && rule.conditions.empty()) {
        const auto is_named = [&](const std::string& label) {
            return std::count(rule.labels.begin(), rule.labels.end(), label) > 0;
        };
        if (rule.labels.empty() || std::all_of(subject.labels.begin(), subject.labels.end(), is_named))
            entry.refuse("some class is always the best. Name only the labels that pass");
    }
    read_zones(entry.find("ignore"), has_place(rule, subject), rule.ignored);
    return rule;
}

}  // namespace

std::optional<Rules> read_rules(std::string_view json, const std::vector<Subject>& subjects) {
    const nlohmann::json parsed = parse_json(json);
    if (parsed.is_null()) return std::nullopt;
    const Entry top(parsed, "rules");
    top.allow({"fail_if", "ignore", "pixel_size_mm"});
    Rules rules;
    if (const std::optional<Entry> size = top.find("pixel_size_mm")) {
        size->allow({"x", "y"});
        rules.pixel_mm = {size->at("x", "a pixel's width").number(1e-9, 1e9),
                          size->at("y", "a pixel's height").number(1e-9, 1e9)};
    }
    bool any_has_place = false;
    for (const Entry& entry : top.at("fail_if", "a list of rules").list(1, 256, "rules")) {
        const Rule& rule = rules.fail_if.emplace_back(read_rule(entry, subjects, rules));
        any_has_place |= has_place(rule, subjects[rule.stage]);
    }
    read_zones(top.find("ignore"), any_has_place, rules.ignored);
    rules.json = parsed.dump();
    rules.sha256 = sha256(std::as_bytes(std::span(rules.json)));
    return rules;
}

std::string rules_in_file(const std::string& path) {
    const std::string text = os::read_text(os::to_path(path), max_recipe_bytes);
    try {
        const nlohmann::json whole = parse_json(text);
        return (whole.contains("rules") ? whole["rules"] : whole).dump();
    } catch (const Error& error) {
        fail(error.status(), path, ": ", error.what());
    }
}

}  // namespace sconce::line
