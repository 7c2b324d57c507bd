// Finds the levels that scale an image by its own pixels.
#pragma once

#include "memory/scratch.hpp"
#include "preprocess/sources.hpp"
#include "recipe/recipe.hpp"

namespace sconce {

/// Measures `camera`'s region of interest, which has this size. The answer lies in `scratch`, on the stream's device.
const Levels* measure_levels(Stream& stream, Scratch& scratch, const InputRecipe& input, const Camera& camera,
                             int width, int height, int channels);

}  // namespace sconce
