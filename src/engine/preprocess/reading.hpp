// Joins a frame and a recipe into the sources that kernels read.
#pragma once

#include <vector>

#include "base/frame.hpp"
#include "preprocess/sources.hpp"
#include "recipe/recipe.hpp"

namespace sconce {

/// How many bits hold the signal. Fails if that matters and no one has said, or if the window is above them all.
int signal_bits(const Frame& frame, const InputRecipe& input);

/// Whether the frame is resized as floats. Otherwise it is resized as bytes, and rounded as its library rounds.
bool takes_floats(const Frame& frame, const InputRecipe& input);

/// It checks no depth until it is given a flag.
Camera camera_of(const Frame& frame, const InputRecipe& input);

/// For a frame of interleaved bytes.
Bytes bytes_of(const Camera& camera);

/// The region of interest as BGR8, to draw on. Deep pixels and floats are stretched from their darkest to their
/// brightest.
std::vector<std::uint8_t> preview(const Frame& frame);

}  // namespace sconce
