#include "rules/stage_info.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/limits.hpp"

namespace sconce::rules {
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

std::string background_of(const std::vector<std::string>& labels, std::int32_t id) {
    if (labels.size() == 1) return id == 1 ? labels[0] : "";  // a single label is that of class 1
    if (id < 0 || id >= std::ssize(labels)) return "";
    const std::string& label = labels[static_cast<std::size_t>(id)];
    return std::count(labels.begin(), labels.end(), label) == 1 ? label : "";
}

/// A threshold was a float, and a rule may repeat it in the recipe's own digits.
double as_written(double threshold) {
    const std::string digits = cat(static_cast<float>(threshold));
    std::from_chars(digits.data(), digits.data() + digits.size(), threshold);
    return threshold;
}

InputSize size_of(const Json& input) {
    const auto side = [&](const char* key, std::int64_t usual) {
        const double given = number_or(member(input, key), static_cast<double>(usual));
        return static_cast<std::int64_t>(std::clamp<double>(given, 0, max_side));
    };
    InputSize size{side("width", 0), side("height", 0)};
    if (is_word(member(input, "fit"), "crop")) size.short_side = side("short_side", std::min(size.width, size.height));
    return size;
}

/// The recipe is as its author gave it, without the defaults.
StageInfo stage_of(const message::StageFacts& facts, const Json& recipe) {
    constexpr double usual_max_boxes = 300;
    const Json& output = member(recipe, "output");
    const bool runs_once = facts.name.empty() && !is_word(member(member(recipe, "input"), "fit"), "tile");
    StageInfo info{facts.name, task_info(facts.task), facts.labels, "", facts.has_regions, {0, 1}};
    std::ranges::sort(info.labels);
    info.size = size_of(member(recipe, "input"));
    if (const Json& rules = member(recipe, "rules"); !facts.name.empty() && !rules.is_null()) info.rules = rules.dump();
    if (info.task.list == SCONCE_LIST_CLASSES) {
        if (is_word(member(output, "activation"), "none")) info.scores = {};
        if (runs_once) info.most_items = 1;
        info.is_sigmoid = facts.is_sigmoid;
        if (const Json& top = member(output, "top"); top.is_number_unsigned()) info.top = top.get<std::size_t>();
    } else if (info.task.list == SCONCE_LIST_BOXES) {
        info.scores = {as_written(facts.least_score), 1, false};
        if (runs_once) info.most_items = number_or(member(output, "max_boxes"), usual_max_boxes);
    } else {
        info.least_area = number_or(member(output, "min_area"), 1);
        if (info.task.has(gives::anomaly)) info.scores = {as_written(facts.least_score), Range::none, false};
        if (!info.task.has(gives::anomaly)) {
            info.background = background_of(facts.labels, facts.background);
            info.scores.high = facts.best_score;
            info.mask_threshold = as_written(facts.least_score);
        }
    }
    return info;
}

/// `stage` is from the pipeline's file, which the engine has checked.
std::optional<StageInput> input_of(const Json& stage, const std::vector<message::StageFacts>& all) {
    const Json& from = member(stage, "from");
    if (!from.is_string()) return std::nullopt;
    const auto source = std::ranges::find(all, from.get<std::string>(), &message::StageFacts::name);
    if (source == all.end()) return std::nullopt;
    const Json& take = member(stage, "take");
    StageInput input{
        .stage = static_cast<std::uint32_t>(source - all.begin()),
        .list = is_word(take, "boxes") ? SCONCE_LIST_BOXES : (is_word(take, "regions") ? SCONCE_LIST_REGIONS : 0),
        .is_tensor = is_word(take, "tensor"),
        .has_top = member(stage, "top").is_number(),
        .min_score = number_or(member(stage, "min_score"), -Range::none)};
    for (const Json& label : member(stage, "labels")) {
        if (label.is_string()) input.labels.push_back(label.get<std::string>());
    }
    std::ranges::sort(input.labels);
    return input;
}

void find_crop_stages(std::vector<StageInfo>& stages) {
    for (StageInfo& info : stages) {
        std::size_t steps = 0;
        for (const StageInfo* at = &info; at->input; at = &stages[at->input->stage]) {
            if (++steps > stages.size()) fail(SCONCE_ERROR_INTERNAL, "the engine describes a cycle of stages");
            info.runs_on_crops |= at->input->list != 0;
        }
    }
}

}  // namespace

std::vector<StageInfo> stages_of(const message::Opened& opened) {
    const Json description = parse_engine_json(opened.description);
    const auto field = [](const Json& list, std::size_t index, const Json& otherwise) -> const Json* {
        return list.is_array() && index < list.size() ? &list[index] : &otherwise;
    };
    const Json& written = member(member(description, "recipe"), "stages");
    std::vector<StageInfo> stages;
    for (const message::StageFacts& facts : opened.stages) {
        const std::size_t index = stages.size();
        const Json& model = *field(member(description, "stages"), index, description);
        stages.push_back(stage_of(facts, member(model, "recipe")));
        stages.back().input = input_of(*field(written, index, written), opened.stages);
    }
    if (stages.empty()) fail(SCONCE_ERROR_INTERNAL, "the engine describes a model without a network");
    find_crop_stages(stages);
    return stages;
}

bool is_among(const std::string& label, const std::vector<std::string>& labels) {
    return labels.empty() || std::ranges::binary_search(labels, label);
}

std::string called(const StageInfo& info) {
    return info.name.empty() ? "the model" : cat("the stage \"", info.name, '"');
}

}  // namespace sconce::rules
