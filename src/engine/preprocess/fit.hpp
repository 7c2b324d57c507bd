#pragma once

#include "base/frame.hpp"
#include "base/placement.hpp"
#include "recipe/recipe.hpp"

namespace sconce {

/// The same pixels, with `part` of the region of interest as the new one.
Frame cut_out(const Frame& frame, const sconce_rect& part);

/// Sizes and offsets as the tools that models are trained with compute them, rounding included.
/// With Fit::tile, the region of interest is one tile.
Placement place(const Frame& frame, const InputRecipe& input);

}  // namespace sconce
