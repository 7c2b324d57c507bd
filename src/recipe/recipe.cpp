#include "recipe/recipe.hpp"

#include <algorithm>
#include <cmath>

#include "recipe/section.hpp"

namespace sconce {
namespace {

using nlohmann::json;

constexpr int newest_format = 1;
constexpr int max_input_side = 16384;

constexpr std::array<Choice<TaskKind>, 3> tasks{
    {{"classify", TaskKind::classify}, {"segment", TaskKind::segment}, {"raw", TaskKind::raw}}};
constexpr std::array<Choice<Color>, 3> colors{{{"rgb", Color::rgb}, {"bgr", Color::bgr}, {"gray", Color::gray}}};
constexpr std::array<Choice<Fit>, 4> fits{
    {{"stretch", Fit::stretch}, {"letterbox", Fit::letterbox}, {"crop", Fit::crop}, {"none", Fit::none}}};
constexpr std::array<Choice<Resize>, 5> resizes{{{"opencv-linear", Resize::opencv_linear},
                                                 {"opencv-area", Resize::opencv_area},
                                                 {"pillow-bilinear", Resize::pillow_bilinear},
                                                 {"pillow-bicubic", Resize::pillow_bicubic},
                                                 {"nearest", Resize::nearest}}};
constexpr std::array<Choice<Activation>, 3> activations{
    {{"softmax", Activation::softmax}, {"sigmoid", Activation::sigmoid}, {"none", Activation::none}}};

void read_per_channel(const Section& section, const char* key, int channels, bool positive, std::array<float, 3>& out) {
    const json* given = section.find(key);
    if (given == nullptr) return;
    const json list = given->is_array() ? *given : json::array({*given});
    const auto usable = [&](const json& value) {
        return value.is_number() && std::abs(value.get<double>()) < 1e9 && (!positive || value.get<double>() > 1e-9);
    };
    if ((list.size() != 1 && std::ssize(list) != channels) || !std::all_of(list.begin(), list.end(), usable)) {
        section.refuse(key, cat(positive ? "one positive number" : "one number",
                                channels == 1 ? ", because the input is gray" : ", or a list of three"));
    }
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = list[i % list.size()].get<float>();
}

InputRecipe read_input(const json& object) {
    const Section section(
        object, "input.",
        {"width", "height", "color", "fit", "resize", "short_side", "pad", "pillow_version", "mean", "std"});
    InputRecipe input;
    input.color = *section.choice("color", colors, true);
    input.fit = *section.choice("fit", fits, true);
    input.resize = section.choice("resize", resizes, input.fit != Fit::none);
    input.width = section.integer("width", 1, max_input_side).value_or(0);
    input.height = section.integer("height", 1, max_input_side).value_or(0);
    if (input.fit != Fit::none || input.width != 0 || input.height != 0) {
        if (input.width == 0) section.refuse("width", "the network's input width in pixels");
        if (input.height == 0) section.refuse("height", "the network's input height in pixels");
    }
    section.only_if(input.fit == Fit::crop, "short_side", "with \"fit\": \"crop\"");
    section.only_if(input.fit == Fit::letterbox, "pad", "with \"fit\": \"letterbox\"");
    input.short_side = section.integer("short_side", 1, max_input_side).value_or(std::min(input.width, input.height));
    input.pad = section.integer("pad", 0, 255).value_or(input.fit == Fit::letterbox ? 114 : 0);
    input.pillow_version = section.integer("pillow_version", 7, 99).value_or(input.pillow_version);
    read_per_channel(section, "mean", input.channels(), false, input.mean);
    read_per_channel(section, "std", input.channels(), true, input.std);
    return input;
}

Section output_section(const json& object, TaskKind task) {
    switch (task) {
        case TaskKind::classify:
            return {object, "output.", {"tensor", "activation", "top"}};
        case TaskKind::segment:
            return {object, "output.", {"tensor", "activation", "threshold", "regions", "min_area", "background"}};
        default:
            return {object, "output.", {}};
    }
}

OutputRecipe read_output(const json& object, TaskKind task) {
    const Section section = output_section(object, task);
    OutputRecipe output;
    if (const json* tensor = section.find("tensor")) {
        if (!tensor->is_string() && !tensor->is_number_unsigned())
            section.refuse("tensor", "an output's name or index");
        output.tensor = tensor->is_string() ? tensor->get<std::string>() : tensor->dump();
    }
    if (const json* threshold = section.find("threshold")) {
        if (!threshold->is_number() || *threshold <= 0 || *threshold >= 1)
            section.refuse("threshold", "a number between 0 and 1");
        output.threshold = threshold->get<float>();
    }
    output.activation = section.choice("activation", activations, false);
    output.top = section.integer("top", 1, max_classes).value_or(output.top);
    output.regions = section.flag("regions").value_or(output.regions);
    output.min_area = section.integer("min_area", 1, INT32_MAX).value_or(output.min_area);
    const json* background = section.find("background");
    output.background = background != nullptr && background->is_null()
                            ? -1
                            : section.integer("background", 0, max_classes - 1).value_or(0);
    return output;
}

std::vector<std::vector<std::int64_t>> read_warm_up(const Section& top) {
    const json* shapes = top.find("warm_up");
    if (shapes == nullptr) return {};
    const auto is_size = [](const json& size) { return size.is_number_unsigned() && size >= 1 && size <= INT32_MAX; };
    const auto is_shape = [&](const json& shape) {
        return shape.is_array() && shape.size() <= SCONCE_MAX_RANK && std::all_of(shape.begin(), shape.end(), is_size);
    };
    if (!shapes->is_array() || !std::all_of(shapes->begin(), shapes->end(), is_shape)) {
        top.refuse("warm_up", "a shape for each input, such as [[1, 3, 224, 224]]");
    }
    return shapes->get<std::vector<std::vector<std::int64_t>>>();
}

Recipe read_recipe(const json& object) {
    // The format comes first, because a newer one brings keys that are unknown here.
    if (object.is_object() && object.contains("format") && object["format"].is_number() &&
        object["format"] > newest_format) {
        fail(SCONCE_ERROR_RECIPE, "it has format ", object["format"].dump(),
             ", and this version of Sconce reads format ", newest_format, ". Install a newer Sconce");
    }
    const Section top(object, "", {"format", "task", "input", "output", "labels", "warm_up"});
    top.integer("format", 1, newest_format);

    Recipe recipe;
    recipe.json = object.dump();
    recipe.task = *top.choice("task", tasks, true);
    if (const json* input = top.find("input")) {
        recipe.input = read_input(*input);
    } else if (recipe.task != TaskKind::raw) {
        top.refuse("input", "an object that gives color, fit, resize, width and height");
    }
    top.only_if(!recipe.input, "warm_up", "without \"input\"");
    recipe.warm_up = read_warm_up(top);
    if (const json* output = top.find("output")) recipe.output = read_output(*output, recipe.task);
    if (const json* labels = top.find("labels")) {
        const auto is_text = [](const json& label) { return label.is_string(); };
        if (!labels->is_array() || !std::all_of(labels->begin(), labels->end(), is_text))
            top.refuse("labels", "a list of strings");
        recipe.labels = labels->get<std::vector<std::string>>();
    }
    return recipe;
}

}  // namespace

Recipe parse_recipe(std::string_view text, const std::string& origin) {
    try {
        return read_recipe(parse_json(text));
    } catch (const Error& error) {
        fail(error.status(), origin, ": ", error.what());
    }
}

const char* task_name(TaskKind task) {
    return std::find_if(tasks.begin(), tasks.end(), [&](const auto& entry) { return entry.value == task; })->name;
}

}  // namespace sconce
