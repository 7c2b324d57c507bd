#include "runtime/starter.hpp"

#include <nlohmann/json.hpp>

#include "runtime/probe.hpp"
#include "task/outputs.hpp"

namespace sconce {
namespace {

using Json = nlohmann::ordered_json;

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
