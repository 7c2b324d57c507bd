#include "task/outputs.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"

namespace sconce {
namespace {

std::vector<std::string> names_of(const Tensors& outputs) {
    std::vector<std::string> names;
    names.reserve(outputs.size());
    for (const Tensor& output : outputs) names.push_back(output.name);
    return names;
}

bool looks_like_probabilities(const std::vector<float>& values, std::size_t channels) {
    if (!std::all_of(values.begin(), values.end(), [](float value) { return value >= 0 && value <= 1; })) return false;
    // Logits that all fall in 0..1 by chance are plausible only where there are few.
    if (channels == 1 || values.size() >= 64) return true;
    const std::size_t points = values.size() / channels;
    double sum = 0;
    for (std::size_t channel = 0; channel < channels; ++channel) sum += values[channel * points];
    return std::abs(sum - 1) < 0.01;
}

}  // namespace

std::size_t named_output(const Tensors& outputs, const std::string& wanted, const char* key) {
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        if (outputs[i].name == wanted) return i;
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        if (wanted == cat(i)) return i;
    }
    fail(SCONCE_ERROR_RECIPE, "output.", key, " is \"", wanted,
         "\", but the network's outputs are: ", join(names_of(outputs)));
}

std::size_t select_output(const Tensors& outputs, const Recipe& recipe) {
    if (outputs.empty()) fail(SCONCE_ERROR_MODEL, "the network returns no tensor");
    if (!recipe.output.tensor.empty()) return named_output(outputs, recipe.output.tensor, "tensor");
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        if (outputs[i].name == "out" || outputs[i].name == "logits") return i;
    }
    return 0;
}

const Tensor* output_called(const Tensors& outputs, std::string_view field) {
    return output_that(
        outputs, [&](const Tensor& output) { return output.name == field || output.name.ends_with(cat('.', field)); });
}

const Tensor* output_that(const Tensors& outputs, const std::function<bool(const Tensor&)>& suits) {
    const auto found = std::find_if(outputs.begin(), outputs.end(), suits);
    return found == outputs.end() ? nullptr : &*found;
}

void refuse_output(const Tensor& output, const Recipe& recipe, const char* wanted) {
    fail(SCONCE_ERROR_RECIPE, "the task \"", task_name(recipe.task), "\" needs ", wanted, ", but the network's \"",
         output.name, "\" is ", type_name(output.type), ' ', shape_text(output.shape),
         ". Check \"task\" and \"output\" in the recipe");
}

void check_labels(const Recipe& recipe, std::int64_t classes) {
    if (!recipe.labels.empty() && std::ssize(recipe.labels) != classes) {
        fail(SCONCE_ERROR_RECIPE, "the recipe has ", recipe.labels.size(), " labels, but the network gives ", classes,
             " classes");
    }
}

std::string label_of(const Recipe& recipe, std::int64_t id) {
    return id < std::ssize(recipe.labels) ? recipe.labels[static_cast<std::size_t>(id)] : cat(id);
}

std::string anomaly_label(const Recipe& recipe) { return recipe.labels.empty() ? "anomaly" : recipe.labels.back(); }

Activation activation_for(const Recipe& recipe, std::int64_t channels) {
    if (channels == 1 && recipe.output.activation == Activation::softmax) {
        fail(SCONCE_ERROR_RECIPE,
             R"(output.activation is "softmax", which is always 1 for one channel. Use "sigmoid")");
    }
    return recipe.output.activation.value_or(channels == 1 ? Activation::sigmoid : Activation::softmax);
}

std::vector<std::string> review_outputs(const Tensors& outputs, std::span<const std::vector<float>> values,
                                        const Recipe& recipe) {
    std::vector<std::string> warnings;
    if (recipe.task != TaskKind::classify && recipe.task != TaskKind::segment) return warnings;
    const std::size_t index = select_output(outputs, recipe);
    const Tensor& output = outputs[index];
    if (recipe.output.tensor.empty() && outputs.size() > 1) {
        warnings.push_back(cat("the network has the outputs ", join(names_of(outputs)), ", and \"", output.name,
                               "\" is used. Name the right one as output.tensor in the recipe"));
    }
    const std::size_t channels = recipe.task == TaskKind::classify ? values[index].size()
                                 : output.shape.size() == 4        ? static_cast<std::size_t>(output.shape[1])
                                                                   : 1;
    if (!recipe.output.activation && output.type != Type::int64 && looks_like_probabilities(values[index], channels)) {
        warnings.push_back(cat("the network's output already looks like probabilities, and the recipe applies ",
                               channels == 1 ? "a sigmoid" : "softmax",
                               R"( to it. If that is so, set "output": {"activation": "none"})"));
    }
    return warnings;
}

std::string review_boxes(const std::vector<Item>& boxes) {
    if (boxes.empty()) return "";
    if (boxes[0].score > 1.001) {
        return cat("a box has the score ", rounded(boxes[0].score),
                   ", above 1. Check output.layout, and that the network ends in its sigmoid");
    }
    const auto is_speck = [](const Item& box) { return box.x + box.width <= 2 && box.y + box.height <= 2; };
    return std::all_of(boxes.begin(), boxes.end(), is_speck)
               ? R"(every box lies in the top left two pixels. If the network gives shares of its input, set "output": {"normalized": true})"
               : "";
}

}  // namespace sconce
