// What one network of a model can give, which is all that a rule can be about.
#pragma once

#include "protocol/messages.hpp"
#include "rules/range.hpp"

namespace sconce::rules {

/// What a pipeline's stage takes from another.
struct StageInput {
    std::uint32_t stage = 0;
    std::int32_t list = 0;  ///< Zero for a mask or a tensor.
    bool is_tensor = false, has_top = false;
    std::vector<std::string> labels;  ///< Sorted. Empty: all.
    double min_score = -Range::none;
};

/// The engine's facts, with the labels sorted, and what follows from them.
struct StageTraits : message::StageFacts {
    std::string background_label;  ///< The label that makes no regions, if there is one.
    Range scores;                  ///< An open lower end is a threshold, at or below which it lists nothing.
    double mask_threshold = 0;     ///< Of a segmenter that has one.

    std::optional<StageInput> input;  ///< Absent if it takes the frame.
    bool runs_on_crops = false;       ///< It, or a stage before it, takes boxes or regions.

    std::int32_t list() const { return task_info(task).list; }
    bool has(std::uint32_t part) const { return task_info(task).has(part); }
};

std::vector<StageTraits> stages_of(const message::Opened& opened);

/// `labels` are sorted, and stand for all if there are none.
bool is_among(const std::string& label, const std::vector<std::string>& labels);

/// 'the model', or 'the stage "parts"'.
std::string called(const StageTraits& info);

}  // namespace sconce::rules
