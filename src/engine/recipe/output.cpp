#include "recipe/parts.hpp"

namespace sconce {
namespace {

using nlohmann::json;

constexpr int most_boxes = 65536;

constexpr std::array<Choice<Activation>, 3> activations{
    {{"softmax", Activation::softmax}, {"sigmoid", Activation::sigmoid}, {"none", Activation::none}}};
std::string read_tensor_name(const JsonField& section, const char* key) {
    const json* name = section.find(key);
    if (name == nullptr) return "";
    if (!name->is_string() && !name->is_number_unsigned()) section.refuse(key, "an output's name or index");
    return name->is_string() ? name->get<std::string>() : name->dump();
}

}  // namespace

std::optional<float> read_float(const JsonField& section, const char* key, double low, double high) {
    const std::optional<double> value = section.number(key, low, high);
    return value ? std::optional(static_cast<float>(*value)) : std::nullopt;
}

std::optional<float> read_probability(const JsonField& section, const char* key) {
    const json* value = section.find(key);
    if (value == nullptr) return std::nullopt;
    if (!value->is_number() || *value <= 0 || *value >= 1) section.refuse(key, "a number between 0 and 1");
    return value->get<float>();
}

void set_grow_threshold(const JsonField& section, std::optional<float> given, OutputRecipe& output) {
    const float threshold = output.threshold.value_or(usual_threshold);
    if (given > threshold) section.refuse("grow_threshold", cat("at most the threshold, which is ", threshold));
    output.grow_threshold = given;
}

OutputRecipe read_shared_settings(const JsonField& section) {
    OutputRecipe output;
    output.tensor = read_tensor_name(section, "tensor");
    output.score = read_tensor_name(section, "score");
    output.classes = read_tensor_name(section, "classes");
    output.activation = section.choice("activation", activations, false);

    output.regions = section.flag("regions").value_or(output.regions);
    output.mask = section.flag("mask").value_or(output.mask);
    output.min_area = section.integer("min_area", 1, INT32_MAX).value_or(output.min_area);
    if (const auto margin = section.integer("margin", 0, max_input_side))
        output.margins = {*margin, *margin, *margin, *margin};
    output.ignore_border = section.flag("ignore_border").value_or(output.ignore_border);

    output.iou = section.number("iou", 0, 1);
    output.max_boxes = section.integer("max_boxes", 1, most_boxes).value_or(output.max_boxes);
    output.class_aware = section.flag("class_aware").value_or(output.class_aware);
    output.normalized = section.flag("normalized");
    return output;
}

OutputRecipe read_output(const json& object, const TaskInfo& task) {
#define SCONCE_TASK_READER(name, task_id, list, parts) \
    if (task.id == (task_id)) return read_##name##_settings(object);
    SCONCE_TASKS(SCONCE_TASK_READER)
    return {};
}

}  // namespace sconce
