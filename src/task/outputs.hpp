// Matching a network's outputs with what its recipe says of them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/tensor.hpp"
#include "recipe/recipe.hpp"

namespace sconce {

/// The index of the output that the recipe names. By default that is "out" or "logits", or else the first.
std::size_t select_output(const Tensors& outputs, const Recipe& recipe);

[[noreturn]] void refuse_output(const Tensor& output, const Recipe& recipe, const char* wanted);

/// Fails unless the recipe has no labels, or one for each class.
void check_labels(const Recipe& recipe, std::int64_t classes);

std::string label_of(const Recipe& recipe, std::int64_t id);

/// Softmax over one value is always 1, so a single channel gets a sigmoid.
Activation activation_for(const Recipe& recipe, std::int64_t channels);

/// Warnings about one image's outputs, whose dense `values` are on the host.
std::vector<std::string> review_outputs(const Tensors& outputs, std::span<const std::vector<float>> values,
                                        const Recipe& recipe);

}  // namespace sconce
