#include "task/outputs.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace sconce {
namespace {

std::vector<std::string> names_of(const Tensors& outputs) {
    std::vector<std::string> names;
    names.reserve(outputs.size());
    for (const Tensor& output : outputs) names.push_back(output.name);
    return names;
}

std::int64_t count_of(const Tensor& tensor) {
    return static_cast<std::int64_t>(dense_bytes(Type::uint8, tensor.shape));
}

/// Whether each image's values lie along one axis.
bool is_list(const Tensor& tensor) {
    const Shape& shape = tensor.shape;
    return is_float(tensor) && count_of(tensor) > 0 &&
           (shape.empty() || std::count_if(shape.begin() + 1, shape.end(), [](auto size) { return size > 1; }) <= 1);
}

Role main_role(const Recipe& recipe) {
    Role role{"tensor", recipe.output.tensor, {"out", "logits"}, [](const Tensor&) { return false; }};
    const std::int64_t labels = std::ssize(recipe.labels);
    if (recipe.task == TaskKind::classify) {
        role.suits = is_list;
        role.has_the_labels = [labels](const Tensor& output) { return count_of(output) == labels; };
    } else if (recipe.task == TaskKind::segment) {
        role.suits = [](const Tensor& output) { return output.shape.size() == 3 || output.shape.size() == 4; };
        role.has_the_labels = [labels](const Tensor& output) {
            // One channel may hold ids, of any number of classes.
            if (labels == 0 || output.shape.size() == 3 || output.shape[1] == 1) return true;
            return output.shape[1] == labels || output.shape[3] == labels;
        };
    }
    return role;
}

Tensor channels_to_front(Tensor maps) {
    std::rotate(maps.shape.begin() + 1, maps.shape.begin() + 3, maps.shape.end());
    std::rotate(maps.strides.begin() + 1, maps.strides.begin() + 3, maps.strides.end());
    return maps;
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

const Tensor* find_output(const Tensors& outputs, const Role& role) {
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

const Tensor& main_output(const Tensors& outputs, const Role& role) {
    if (outputs.empty()) fail(SCONCE_ERROR_MODEL, "the network returns no tensor");
    const Tensor* found = find_output(outputs, role);
    return found != nullptr ? *found : outputs[0];
}

std::size_t select_output(const Tensors& outputs, const Recipe& recipe) {
    return static_cast<std::size_t>(&main_output(outputs, main_role(recipe)) - outputs.data());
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
    fail(SCONCE_ERROR_RECIPE, "the task \"", task_name(recipe.task), "\" needs ", wanted, ", but the network's \"",
         output.name, "\" is ", type_name(output.type), ' ', shape_text(output.shape),
         ". Check \"task\" and \"output\" in the recipe");
}

Tensor class_scores(const Tensors& outputs, const Recipe& recipe, int batch) {
    const Tensor& output = outputs[select_output(outputs, recipe)];
    Tensor scores = output;
    while (scores.shape.size() < 2) scores = scores.with_axis(batch == 1 ? 0 : scores.shape.size());
    if (!is_list(scores) || scores.shape[0] != batch || count_of(scores) > INT32_MAX)
        refuse_output(output, recipe, "floating-point scores of shape [images, classes]");
    while (scores.shape.size() > 2) scores = scores.without_axis(scores.shape[1] == 1 ? 1 : 2);
    return scores;
}

Tensor class_maps(const Tensors& outputs, const Recipe& recipe, int batch) {
    const Tensor& output = outputs[select_output(outputs, recipe)];
    Tensor maps = output;
    // A network that takes one image without a dimension for the images answers in the same way.
    if (batch == 1 && maps.shape.size() == 2) maps = maps.with_axis(0);
    if (maps.shape.size() == 3) maps = maps.with_axis(batch == 1 ? 0 : 1);
    if (maps.shape.size() == 4 && recipe.output.channels_last == true) maps = channels_to_front(maps);
    const Shape& shape = maps.shape;
    const bool ids = !is_float(maps) || recipe.output.class_ids == true;
    if (shape.size() != 4 || shape[0] != batch || shape[1] > (ids ? 1 : max_classes) || count_of(maps) == 0 ||
        (output.shape.size() == 2 && shape[2] == 1)) {
        refuse_output(output, recipe,
                      "logits of shape [images, classes, height, width], or ids of [images, height, width]");
    }
    return maps;
}

AnomalyOutputs anomaly_outputs(const Tensors& outputs, const Recipe& recipe, int batch) {
    const auto is_score = [batch](const Tensor& tensor) {
        return is_float(tensor) && count_of(tensor) == batch && (tensor.shape.empty() || tensor.shape[0] == batch);
    };
    const auto is_map = [batch](const Tensor& tensor) {
        const Shape& shape = tensor.shape;
        return is_float(tensor) && (shape.size() == 3 || (shape.size() == 4 && (shape[1] == 1 || shape[3] == 1))) &&
               shape[0] == batch && count_of(tensor) > 0 && std::cmp_less_equal(count_of(tensor), max_pixels);
    };
    const char* wanted = "a floating-point map of shape [images, 1, height, width], or a score for each image";
    const auto find = [&](const Role& role) -> std::optional<Tensor> {
        const Tensor* found = find_output(outputs, role);
        if (found == nullptr) return std::nullopt;
        if (!role.suits(*found)) refuse_output(*found, recipe, wanted);
        return *found;
    };
    const auto is_no_score = [&](const Tensor& tensor) { return !is_score(tensor); };
    AnomalyOutputs found{find({"tensor", recipe.output.tensor, {"anomaly_map"}, is_map, is_no_score}),
                         find({"score", recipe.output.score, {"pred_score"}, is_score})};
    if (!found.map && !found.score) refuse_output(outputs[select_output(outputs, recipe)], recipe, wanted);
    if (found.map && found.map->shape.size() == 3) found.map = found.map->with_axis(1);
    if (found.map && found.map->shape[1] != 1) found.map = channels_to_front(*found.map);
    return found;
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

std::string activation_advice(std::int64_t channels) {
    return cat("If they are probabilities, ", add_line(R"("activation": "none")"), ". If they are logits, ",
               add_line(cat(R"("activation": ")", channels == 1 ? "sigmoid" : "softmax", '"')));
}

std::string multi_label_advice() {
    return cat("If each channel is a class that is judged by itself, ", add_line(R"("multi_label": true)"),
               ". If the largest channel wins, and the first is the background, ", add_line(R"("multi_label": false)"));
}

std::string threshold_advice() {
    return cat("Choose a threshold T above the heat of good parts, as sconce eval does, and ",
               add_line(R"("threshold": T)"), ". For a map that is normalised, T is 0.5");
}

}  // namespace sconce
