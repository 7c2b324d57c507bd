// Matching a network's outputs with what its recipe says of them.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/blocks.hpp"
#include "recipe/recipe.hpp"

namespace sconce {

/// The index of the output that the recipe names. By default that is "out" or "logits", or else the first.
std::size_t select_output(const Tensors& outputs, const Recipe& recipe);

/// By name or index. Fails with the recipe's `key` if there is none.
std::size_t named_output(const Tensors& outputs, const std::string& wanted, const char* key);

/// The first output whose path ends in `field`, or that `suits`. Null if there is none.
const Tensor* output_called(const Tensors& outputs, std::string_view field);
const Tensor* output_that(const Tensors& outputs, const std::function<bool(const Tensor&)>& suits);

[[noreturn]] void refuse_output(const Tensor& output, const Recipe& recipe, const char* wanted);

/// Fails unless the recipe has no labels, or one for each class.
void check_labels(const Recipe& recipe, std::int64_t classes);

std::string label_of(const Recipe& recipe, std::int64_t id);
std::string anomaly_label(const Recipe& recipe);

/// Softmax over one value is always 1, so a single channel gets a sigmoid.
Activation activation_for(const Recipe& recipe, std::int64_t channels);

/// Warnings about one image's outputs, whose dense `values` are on the host.
std::vector<std::string> review_outputs(const Tensors& outputs, std::span<const std::vector<float>> values,
                                        const Recipe& recipe);

/// A warning about the boxes of an image of the input's size, or "".
std::string review_boxes(const std::vector<Item>& boxes);

}  // namespace sconce
