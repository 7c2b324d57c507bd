#include "recipe/recipe.hpp"

#include <algorithm>

#include "base/sha256.hpp"
#include "recipe/parts.hpp"

namespace sconce {
namespace {

using nlohmann::json;

constexpr int newest_format = 1;

#define SCONCE_TASK_CHOICE(name, id, list, parts) Choice<std::int32_t>{#name, id},
constexpr std::array tasks{SCONCE_TASKS(SCONCE_TASK_CHOICE)};
constexpr std::array<Choice<const char*>, 4> engines{
    {{"x86", "x86"}, {"fbgemm", "fbgemm"}, {"onednn", "onednn"}, {"qnnpack", "qnnpack"}}};

void read_labels(const JsonField& top, Recipe& recipe) {
    const json* labels = top.find("labels");
    if (labels == nullptr) return;
    const auto is_text = [](const json& label) { return label.is_string(); };
    if (labels->is_string() && !labels->get<std::string>().empty()) {
        recipe.labels_file = labels->get<std::string>();
    } else if (labels->is_array() && std::all_of(labels->begin(), labels->end(), is_text)) {
        recipe.labels = labels->get<std::vector<std::string>>();
    } else {
        top.refuse("labels", "a list of strings, or the name of a text file");
    }
}

std::string read_sha256(const JsonField& top) {
    const json* given = top.find("sha256");
    if (given == nullptr) return "";
    std::string digits = given->is_string() ? lower_case(given->get<std::string>()) : "";
    if (digits.size() != 64 || digits.find_first_not_of("0123456789abcdef") != std::string::npos) {
        top.refuse("sha256", "the 64 hexadecimal digits that sconce inspect shows");
    }
    return digits;
}

std::vector<std::vector<std::int64_t>> read_warm_up(const JsonField& top) {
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
    check_format(object, newest_format);
    const JsonField top(object, "",
                        {"format", "task", "input", "output", "labels", "warm_up", "sha256", "quantized_engine",
                         "rules", "pixel_size"});
    top.integer("format", 1, newest_format);

    Recipe recipe;
    recipe.json = object.dump();
    recipe.task = task_info(*top.choice("task", tasks, true));
    if (const json* input = top.find("input")) {
        recipe.input = read_input(*input, recipe.task);
    } else if (!recipe.task.has(gives::tensors) && top.find("warm_up") == nullptr) {
        top.refuse("input", "an object that gives color, fit, resize, width and height");
    }
    top.only_if(!recipe.input, "warm_up", "without \"input\"");
    recipe.warm_up = read_warm_up(top);
    recipe.output = read_output(object.value("output", json::object()), recipe.task);
    read_labels(top, recipe);
    recipe.sha256 = read_sha256(top);
    top.choice("quantized_engine", engines, false);  // only checked: its back end reads it
    if (const json* rules = top.find("rules")) recipe.rules = rules->dump();
    recipe.pixel_size = read_pixel_size(top);
    return recipe;
}

}  // namespace

Recipe parse_recipe(std::string_view text, const std::string& origin) {
    try {
        Recipe recipe = read_recipe(read_json(text));
        recipe.sha256_of_text = sha256(std::as_bytes(std::span(text)));
        return recipe;
    } catch (const Error& error) {
        fail(error.status(), origin, ": ", error.what());
    }
}

}  // namespace sconce
