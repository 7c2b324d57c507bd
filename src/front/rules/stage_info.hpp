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

/// The size of a network's input. Zero where the recipe gives none.
struct InputSize {
    std::int64_t width = 0, height = 0;
    std::int64_t short_side = 0;  ///< Zero unless the fit is a crop.
};

struct StageInfo {
    std::string name;  ///< Empty for a plain model.
    TaskInfo task{};
    std::vector<std::string> labels;  ///< Sorted. Empty if its classes are only numbered.
    std::string background;           ///< The label that makes no regions, if there is one.
    bool has_regions = false;
    Range scores;  ///< An open lower end is a threshold, at or below which it lists nothing.
    double least_area = 0, most_items = Range::none;
    double mask_threshold = 0;  ///< Of a segmenter that has one.

    std::size_t top = 5;      ///< How many classes a classifier lists.
    bool is_sigmoid = false;  ///< Several of its classes can be true at once.

    InputSize size;
    std::optional<StageInput> input;  ///< Absent if it takes the frame.
    bool runs_on_crops = false;       ///< It, or a stage before it, takes boxes or regions.
    std::string rules;                ///< Those in a stage's own recipe.
};

std::vector<StageInfo> stages_of(const message::Opened& opened);

/// `labels` are sorted, and stand for all if there are none.
bool is_among(const std::string& label, const std::vector<std::string>& labels);

/// 'the model', or 'the stage "parts"'.
std::string called(const StageInfo& info);

}  // namespace sconce::rules
