// Whether a rule's limits on size suit what a model lists. In physical units that depends on the size of a pixel.
#pragma once

#include "rules/rule.hpp"

namespace sconce::rules {

/// Why no item can meet the condition, or "".
std::string why_never_met(const Condition& condition, const StageTraits& info, PixelSize pixel);

/// Why the model leaves out regions that the rule asks for, or "".
std::string why_hidden(const Rule& rule, const StageTraits& info, PixelSize pixel);

}  // namespace sconce::rules
