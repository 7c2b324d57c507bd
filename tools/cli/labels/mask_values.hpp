// Which class each value of a true mask stands for.
#pragma once

#include <map>

#include "files/frames.hpp"
#include "files/paths.hpp"
#include "results/mask_image.hpp"
#include "results/results.hpp"

namespace sconce::cli {

struct MaskRange {
    MaskValue low, high;
    int id;
};

struct MaskValues {
    std::vector<MaskRange> ranges;
    bool are_indexes = true;                   ///< For a file with a palette. Otherwise its colours count.
    std::map<MaskValue, std::string> lacking;  ///< Colours whose class the model does not have.

    std::optional<int> id_of(MaskValue value) const;
};

/// A level, or a colour such as "#ff0000". `flag` is for the error.
MaskValue parse_mask_value(const char* flag, std::string_view word);

/// The colour of that class in Pascal VOC's palette, which LabelMe has too.
MaskValue voc_colour(std::size_t id);

/// Reads CVAT's labelmap.txt, which gives each class its colour.
MaskValues read_label_map(const fs::path& file, const JudgedModel& classes);

/// Reads --mask-values: "0,102,153,255" in the order of the classes, or "1-127=pit,#ff0000=scratch".
MaskValues parse_mask_values(const std::string& text, const JudgedModel& classes);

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
MaskSurvey survey_mask(const fs::path& file, FrameIndex page, std::size_t classes, std::optional<MaskValue> ignored);

}  // namespace sconce::cli
