// Which class each value of a true mask stands for.
#pragma once

#include "files/paths.hpp"
#include "results/mask_image.hpp"
#include "results/results.hpp"

namespace sconce::cli {

struct ValueRange {
    MaskValue low, high;
    int id;
};

struct MaskValues {
    std::vector<ValueRange> ranges;
    bool are_indexes = true;  ///< For a file with a palette. Otherwise its colours count.

    std::optional<int> id_of(MaskValue value) const;
};

/// Reads --mask-values: "0,102,153,255" in the order of the classes, or "1-127=pit,#ff0000=scratch".
MaskValues parse_mask_values(const std::string& text, const StageInfo& classes);

/// What a look at one file tells.
struct MaskSurvey {
    std::vector<MaskValue> values;  ///< Those in use, rising. Of very many, only the lowest and the highest.
    bool are_indexes = true;

    // For a reading in which all that is drawn is one kind of defect.
    MaskValue cut = 1;              ///< The dimmest level that is drawn.
    std::uint64_t dim_pixels = 0;   ///< Those below it that are not black.
    bool has_flat_levels = false;   ///< It has a few levels that were chosen, and none that an edge or noise made.
    bool may_mark_ignored = false;  ///< It has white beside what look like ids, as in Pascal VOC.

    MaskValue highest() const { return values.empty() ? 0 : values.back(); }
};

/// `classes` is how many ids a mask may hold, with the background's.
MaskSurvey survey_mask(const fs::path& file, std::size_t classes, std::optional<int> ignore_id);

}  // namespace sconce::cli
