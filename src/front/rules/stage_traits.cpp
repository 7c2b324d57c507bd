#include "rules/stage_traits.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace sconce::rules {
namespace {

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

StageTraits stage_of(const message::StageFacts& facts) {
    StageTraits info{facts};
    std::ranges::sort(info.labels);
    const double threshold = as_written(facts.least_score);
    if (info.list() == SCONCE_LIST_CLASSES) {
        info.scores = facts.has_raw_scores ? Range() : Range{0, 1};
    } else if (info.list() == SCONCE_LIST_BOXES || info.has(gives::anomaly)) {
        info.scores = {threshold, info.has(gives::anomaly) ? Range::none : 1, false};
    } else {
        info.scores = {0, facts.best_score};
        info.mask_threshold = threshold;
        info.background_label = background_of(facts.labels, facts.background);
    }
    return info;
}

StageInput input_of(const Stage& stage) {
    return {stage.from,
            stage.take == Take::boxes ? SCONCE_LIST_BOXES : (stage.take == Take::regions ? SCONCE_LIST_REGIONS : 0),
            stage.take == Take::tensor,
            stage.top.has_value(),
            stage.labels,
            stage.min_score.value_or(-Range::none)};
}

}  // namespace

std::vector<StageTraits> stages_of(const message::Opened& opened) {
    if (opened.stages.size() != (opened.pipeline ? opened.pipeline->stages.size() : 1))
        fail(SCONCE_ERROR_INTERNAL, "the engine describes ", opened.stages.size(), " networks");
    std::vector<StageTraits> stages;
    stages.reserve(opened.stages.size());
    for (const message::StageFacts& facts : opened.stages) stages.push_back(stage_of(facts));
    if (!opened.pipeline) return stages;
    for (const std::uint32_t index : opened.pipeline->order) {
        const Stage& stage = opened.pipeline->stages[index];
        if (stage.take == Take::frame) continue;
        stages[index].input = input_of(stage);
        stages[index].runs_on_crops = stage.takes_items() || stages[stage.from].runs_on_crops;
    }
    return stages;
}

bool is_among(const std::string& label, const std::vector<std::string>& labels) {
    return labels.empty() || std::ranges::binary_search(labels, label);
}

std::string called(const StageTraits& info) {
    return info.name.empty() ? "the model" : cat("the stage \"", info.name, '"');
}

}  // namespace sconce::rules
