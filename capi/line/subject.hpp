// What one network of a model can give, which is all that a rule can be about.
#pragma once

#include "base/messages.hpp"
#include "line/range.hpp"

namespace sconce::line {

struct Subject {
    std::string stage;  ///< Empty for a plain model.
    std::int32_t task = 0;
    std::vector<std::string> labels;  ///< Empty if its classes are only numbered.
    std::string background;           ///< The label that makes no regions, if there is one.
    bool has_regions = false;
    Range scores;  ///< An open lower end is a threshold, at or below which it lists nothing.
    double least_area = 0, most_items = Range::none;
};

std::vector<Subject> subjects_of(const message::Opened& opened);

}  // namespace sconce::line
