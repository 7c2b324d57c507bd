#include "task/outputs.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"

namespace sconce {

std::size_t named_output(const Tensors& outputs, const std::string& wanted, const char* key) {
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        if (outputs[i].name == wanted) return i;
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        if (wanted == cat(i)) return i;
    }
    std::vector<std::string> names;
    names.reserve(outputs.size());
    for (const Tensor& output : outputs) names.push_back(output.name);
    fail(SCONCE_ERROR_RECIPE, "output.", key, " is \"", wanted, "\", but the network's outputs are: ", join(names));
}

const Tensor* find_output(const Tensors& outputs, const OutputRole& role) {
    if (!role.given.empty()) return &outputs[named_output(outputs, role.given, role.key)];
    for (const char* name : role.usual_names) {
        if (const Tensor* named = output_called(outputs, name)) return named;
    }
    std::vector<const Tensor*> suiting;
    for (const Tensor& output : outputs) {
        if (role.suits(output)) suiting.push_back(&output);
    }
    if (suiting.size() <= 1) return suiting.empty() ? nullptr : suiting[0];
    const auto has_the_labels = [&](const Tensor* one) { return role.has_the_labels && role.has_the_labels(*one); };
    if (std::count_if(suiting.begin(), suiting.end(), has_the_labels) == 1)
        return *std::find_if(suiting.begin(), suiting.end(), has_the_labels);
    std::vector<std::string> texts;
    texts.reserve(suiting.size());
    for (const Tensor* output : suiting) texts.push_back(output_text(*output));
    fail(SCONCE_ERROR_RECIPE, "output.", role.key, " could be any of the network's outputs ", join(texts, " and "),
         ". Name the right one. For the first, ", add_line(cat('"', role.key, R"(": ")", suiting[0]->name, '"')));
}

const Tensor& main_output(const Tensors& outputs, const OutputRole& role) {
    if (outputs.empty()) fail(SCONCE_ERROR_MODEL, "the network returns no tensor");
    const Tensor* found = find_output(outputs, role);
    return found != nullptr ? *found : outputs[0];
}

OutputRole main_role(const Recipe& recipe, OutputTest suits, OutputTest has_the_labels) {
    return {"tensor", recipe.output.tensor, {"out", "logits"}, std::move(suits), std::move(has_the_labels)};
}

const Tensor& usual_output(const Tensors& outputs, const Recipe& recipe) {
    return main_output(outputs, main_role(
                                    recipe, [](const Tensor&) { return false; }, nullptr));
}

Tensor channels_to_front(Tensor maps) {
    std::rotate(maps.shape.begin() + 1, maps.shape.begin() + 3, maps.shape.end());
    std::rotate(maps.strides.begin() + 1, maps.strides.begin() + 3, maps.strides.end());
    return maps;
}

const Tensor* output_called(const Tensors& outputs, std::string_view field) {
    return output_that(
        outputs, [&](const Tensor& output) { return output.name == field || output.name.ends_with(cat('.', field)); });
}

const Tensor* output_that(const Tensors& outputs, const OutputTest& suits) {
    const auto found = std::find_if(outputs.begin(), outputs.end(), suits);
    return found == outputs.end() ? nullptr : &*found;
}

std::string output_text(const Tensor& output) {
    return cat('"', output.name, "\" ", type_name(output.type), ' ', shape_text(output.shape));
}

std::string add_line(const std::string& line) { return cat(R"(add to the recipe "output": {)", line, '}'); }

void refuse_output(const Tensor& output, const Recipe& recipe, const char* wanted) {
    fail(SCONCE_ERROR_RECIPE, "the task \"", recipe.task.name, "\" needs ", wanted,
         recipe.output.tail_columns > 0 ? cat(" with ", recipe.output.tail_columns, " more for each box") : "",
         ", but the network's \"", output.name, "\" is ", type_name(output.type), ' ', shape_text(output.shape),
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

Activation activation_for(const Recipe& recipe, std::int64_t channels) {
    if (channels == 1 && recipe.output.activation == Activation::softmax) {
        fail(SCONCE_ERROR_RECIPE,
             R"(output.activation is "softmax", which is always 1 for one channel. Use "sigmoid")");
    }
    return recipe.output.activation.value_or(channels == 1 ? Activation::sigmoid : Activation::softmax);
}

std::string activation_advice(std::int64_t channels) {
    return cat("If they are probabilities, ", add_line(R"("activation": "none")"), ". If they are logits, ",
               add_line(cat(R"("activation": ")", channels == 1 ? "sigmoid" : "softmax", '"')));
}

std::string threshold_advice() {
    return cat("Choose a threshold T above the heat of good parts, as sconce eval does, and ",
               add_line(R"("threshold": T)"), ". For a map that is normalised, T is 0.5");
}

}  // namespace sconce
