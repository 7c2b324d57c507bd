// What a detector's outputs mean, where the recipe does not say.
#pragma once

#include "task/definition.hpp"

namespace sconce {

/// Fills in the layout, the outputs' names, the activation and the boxes' units. Fails if the values contradict them.
void settle_boxes(Recipe& recipe, const Prober& prober);

Guess guess_boxes(const Prober& prober);

}  // namespace sconce
