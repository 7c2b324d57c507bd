// The settings of a task whose rows are a detector's, with more columns at their end.
#pragma once

#include "recipe/parts.hpp"

namespace sconce {

inline OutputRecipe read_tail_settings(const JsonField& section, int tail_columns) {
    constexpr std::array<Choice<Layout>, 2> layouts{{{"yolov8", Layout::yolov8}, {"end-to-end", Layout::end_to_end}}};
    OutputRecipe output = read_shared_settings(section);
    output.threshold = read_float(section, "threshold", 0, 1);
    output.layout = section.choice("layout", layouts, false);
    output.tail_columns = tail_columns;
    return output;
}

}  // namespace sconce
