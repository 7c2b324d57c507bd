#include "runtime/recipe_choice.hpp"

#include <nlohmann/json.hpp>

#include "os/file.hpp"
#include "os/path.hpp"
#include "recipe/ultralytics.hpp"
#include "runtime/probe.hpp"
#include "task/outputs.hpp"

namespace sconce {
namespace {

using Json = nlohmann::ordered_json;

std::vector<std::string> read_labels(const message::Open& open, const ModelFile& model, const Program& program) {
    if (!open.labels.empty()) return open.labels;
    const std::string& name = program.recipe.labels_file;
    if (const auto inside = open.recipe ? std::nullopt : model.attachment(name, max_recipe_bytes)) {
        return parse_labels(*inside, cat(name, " in ", open.name));
    }
    const std::filesystem::path path = os::to_path(open.folder) / os::to_path(name);
    if (!path.is_absolute()) {
        fail(SCONCE_ERROR_RECIPE, program.recipe_origin, ": labels names the file ", name,
             ", but a model in memory has no folder. Give its full path, or the list itself");
    }
    std::string text;
    try {
        text = os::read_text(path, max_recipe_bytes);
    } catch (const Error& error) {
        fail(SCONCE_ERROR_RECIPE, program.recipe_origin, ": labels: ", error.what());
    }
    return parse_labels(text, os::to_utf8(path));
}

Json starter_for(const InputRecipe& tried, const Tensors& outputs) {
    const bool gray = tried.color == Color::gray;
    Json recipe{{"format", 1},
                {"task", "raw"},
                {"input",
                 {{"width", tried.width},
                  {"height", tried.height},
                  {"color", gray ? "gray" : "rgb"},
                  {"fit", "stretch"},
                  {"resize", "pillow-bilinear"},
                  {"mean", gray ? Json{0.0} : Json{0.485, 0.456, 0.406}},
                  {"std", gray ? Json{1.0} : Json{0.229, 0.224, 0.225}}}}};
    const Shape shape = outputs.empty() ? Shape() : outputs[select_output(outputs, {})].shape;
    if (output_called(outputs, "anomaly_map") != nullptr || output_called(outputs, "pred_score") != nullptr) {
        recipe["task"] = "anomaly";
    } else if (output_called(outputs, "boxes") != nullptr) {
        recipe.update({{"task", "detect"},
                       {"input", {{"color", gray ? "gray" : "rgb"}, {"fit", "none"}}},
                       {"output", {{"layout", "torchvision"}}}});
    } else if (shape.size() == 3 && shape[1] != shape[2]) {
        recipe["task"] = "detect";
        recipe["input"].update({{"fit", "letterbox"}, {"resize", "opencv-linear"}, {"mean", 0}, {"std", 1}});
        recipe["output"] = {{"layout", shape[1] < shape[2] ? "yolov8" : (shape[2] == 6 ? "end-to-end" : "yolov5")}};
    } else if (shape.size() == 2 || (shape.size() == 4 && shape[2] * shape[3] == 1)) {
        recipe["task"] = "classify";
    } else if (shape.size() == 3 || shape.size() == 4) {
        recipe["task"] = "segment";
    }
    return recipe;
}

/// Returns whether the network ran on such an image.
bool try_input(Program& program, Stream& stream, const InputRecipe& input) {
    program.recipe.input = input;
    try {
        const Tensors inputs = allocate_probe(program, stream, 1);
        fill_probe(program, stream, inputs, 1);
        program.note_shapes(inputs, program.network->run(inputs, program.form()));
        program.starter_recipe = starter_for(input, program.outputs).dump();
    } catch (const Error&) {
        if (program.device().is_lost()) throw;
    }
    program.recipe.input.reset();
    return !program.starter_recipe.empty();
}

}  // namespace

void choose_recipe(const message::Open& open, const ModelFile& model, Program& program) {
    const char* source = embedded_recipe_name;
    ImportedRecipe inside{model.attachment(source, max_recipe_bytes), ""};
    if (!inside.json) {
        source = ultralytics_metadata_name;
        if (const auto metadata = model.attachment(source, max_recipe_bytes)) inside = import_ultralytics(*metadata);
    }
    if (open.recipe_is_beside && inside.json)
        program.warn(cat(open.recipe_origin, " overrides the recipe inside the model"));
    if (!open.recipe && !inside.warning.empty()) program.warn(inside.warning);
    const std::optional<std::string>& text = open.recipe ? open.recipe : inside.json;
    if (!text) return;

    program.recipe_origin = open.recipe ? open.recipe_origin : cat(source, " in ", open.name);
    Recipe& recipe = program.recipe = parse_recipe(*text, program.recipe_origin);
    if (!recipe.sha256.empty() && recipe.sha256 != program.sha256) {
        fail(SCONCE_ERROR_RECIPE, program.recipe_origin, " is for the model with the SHA-256 ", recipe.sha256,
             ", but that of ", open.name, " is ", program.sha256);
    }
    if (!recipe.labels_file.empty()) recipe.labels = read_labels(open, model, program);
    recipe.output.regions = open.settings.regions.value_or(recipe.output.regions);
    recipe.output.mask = open.settings.mask.value_or(recipe.output.mask);
}

void suggest_recipe(Program& program, Stream& stream) {
    for (const int side : {224, 256, 512, 640, 384, 320, 299, 448, 416, 518, 128, 96, 64, 32, 28}) {
        for (const Color color : {Color::rgb, Color::gray}) {
            if (try_input(program, stream, {.width = side, .height = side, .color = color})) return;
        }
    }
    program.warn(
        "it ran on no square image of a usual size, so the recipe to start from has a size that must be changed");
    program.starter_recipe = starter_for({.width = 224, .height = 224}, {}).dump();
}

}  // namespace sconce
