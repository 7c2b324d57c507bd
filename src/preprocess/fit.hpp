#pragma once

#include "base/frame.hpp"
#include "base/placement.hpp"
#include "recipe/recipe.hpp"

namespace sconce {

/// Sizes and offsets as the tools that models are trained with compute them, rounding included.
Placement place(const Frame& frame, const InputRecipe& input);

}  // namespace sconce
