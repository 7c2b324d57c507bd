#include "line/subject.hpp"

#include <algorithm>

#include "engine_json.hpp"

namespace sconce::line {
namespace {

using Json = nlohmann::ordered_json;

const Json& member(const Json& object, const char* key) {
    static const Json nothing;
    const auto found = object.find(key);
    return found == object.end() ? nothing : *found;
}

double number_or(const Json& value, double usual) { return value.is_number() ? value.get<double>() : usual; }

bool is_word(const Json& value, const char* word) {
    return value.is_string() && lower_case(value.get<std::string>()) == word;
}

std::string background_of(const std::vector<std::string>& labels, const Json& output) {
    if (output.contains("background") && output["background"].is_null()) return "";
    const double id = number_or(member(output, "background"), 0);
    if (labels.size() == 1) return id == 1 ? labels[0] : "";  // a single label is that of class 1
    if (id < 0 || id >= static_cast<double>(labels.size())) return "";
    const std::string& label = labels[static_cast<std::size_t>(id)];
    return std::count(labels.begin(), labels.end(), label) == 1 ? label : "";
}

/// The recipe is as its author gave it, without the defaults.
Subject subject_of(const message::StageFacts& facts, const Json& recipe) {
    constexpr double usual_max_boxes = 300, usual_heat = 0.5;
    const Json& output = member(recipe, "output");
    const bool runs_once = facts.name.empty() && !is_word(member(member(recipe, "input"), "fit"), "tile");
    Subject subject{facts.name, facts.task, facts.labels, "", facts.has_regions, {0, 1}};
    if (facts.task == SCONCE_TASK_CLASSIFY) {
        if (is_word(member(output, "activation"), "none")) subject.scores = {};
        if (runs_once) subject.most_items = 1;
    } else if (facts.task == SCONCE_TASK_DETECT) {
        // The threshold was a float, and a rule may repeat it in the recipe's own digits.
        const std::string digits = cat(static_cast<float>(facts.least_score));
        std::from_chars(digits.data(), digits.data() + digits.size(), subject.scores.low);
        subject.scores.with_low = false;
        if (runs_once) subject.most_items = number_or(member(output, "max_boxes"), usual_max_boxes);
    } else {
        subject.least_area = number_or(member(output, "min_area"), 1);
        const Json& threshold = member(output, "threshold");
        if (facts.task == SCONCE_TASK_ANOMALY) subject.scores = {number_or(threshold, usual_heat), Range::none, false};
        if (facts.task == SCONCE_TASK_SEGMENT) subject.background = background_of(facts.labels, output);
    }
    return subject;
}

}  // namespace

std::vector<Subject> subjects_of(const message::Opened& opened) {
    const Json description = parse_engine_json(opened.description);
    const Json& stages = member(description, "stages");
    std::vector<Subject> subjects;
    for (const message::StageFacts& facts : opened.stages) {
        const bool is_listed = stages.is_array() && subjects.size() < stages.size();
        subjects.push_back(subject_of(facts, member(is_listed ? stages[subjects.size()] : description, "recipe")));
    }
    if (subjects.empty()) fail(SCONCE_ERROR_INTERNAL, "the engine describes a model without a network");
    return subjects;
}

}  // namespace sconce::line
