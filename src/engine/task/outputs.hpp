// Matching a network's outputs with what its recipe says of them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "protocol/result_block.hpp"
#include "recipe/recipe.hpp"

namespace sconce {

using OutputTest = std::function<bool(const Tensor&)>;

/// How to tell one of a network's outputs from the others.
struct OutputRole {
    const char* key;  ///< In the recipe's "output".
    std::string given;
    std::vector<const char*> usual_names;
    OutputTest suits;
    OutputTest has_the_labels = nullptr;  ///< Decides among several that suit.
};

/// The output that the recipe names, or else the one with a usual name, or else the only one that suits.
/// Null if none suits. Fails if several do.
const Tensor* find_output(const Tensors& outputs, const OutputRole& role);

/// The same, but where none suits it gives the first, for the caller to refuse.
const Tensor& main_output(const Tensors& outputs, const OutputRole& role);

/// That of the output in output.tensor, whose usual names are "out" and "logits".
OutputRole main_role(const Recipe& recipe, OutputTest suits, OutputTest has_the_labels);

/// The output that the recipe names, or else the one with a usual name, or else the first.
const Tensor& usual_output(const Tensors& outputs, const Recipe& recipe);

/// By name or index. Fails with the recipe's `key` if there is none.
std::size_t named_output(const Tensors& outputs, const std::string& wanted, const char* key);

/// The first output whose path ends in `field`, or that `suits`. Null if there is none.
const Tensor* output_called(const Tensors& outputs, std::string_view field);
const Tensor* output_that(const Tensors& outputs, const OutputTest& suits);

inline bool is_float(const Tensor& tensor) { return tensor.type != Type::int64; }
inline std::int64_t count_of(const Tensor& tensor) {
    return static_cast<std::int64_t>(dense_bytes(Type::uint8, tensor.shape));
}

/// A view of [images, height, width, channels] as [images, channels, height, width].
Tensor channels_to_front(Tensor maps);

/// "logits" float32 [1, 5]
std::string output_text(const Tensor& output);

/// The end of a message: a line for the recipe's "output".
std::string add_line(const std::string& line);

[[noreturn]] void refuse_output(const Tensor& output, const Recipe& recipe, const char* wanted);

/// Fails unless the recipe has no labels, or one for each class.
void check_labels(const Recipe& recipe, std::int64_t classes);

std::string label_of(const Recipe& recipe, std::int64_t id);

/// Softmax over one value is always 1, so a single channel gets a sigmoid.
Activation activation_for(const Recipe& recipe, std::int64_t channels);

/// The end of a message about values that may be logits or probabilities.
std::string activation_advice(std::int64_t channels);

/// The same about a map of distances.
std::string threshold_advice();

}  // namespace sconce
