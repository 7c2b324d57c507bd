#include "recipe/parts.hpp"

namespace sconce {
namespace {

using nlohmann::json;

constexpr int most_boxes = 65536;

constexpr std::array<Choice<Activation>, 3> activations{
    {{"softmax", Activation::softmax}, {"sigmoid", Activation::sigmoid}, {"none", Activation::none}}};
constexpr std::array<Choice<Layout>, 8> layouts{{{"yolov5", Layout::yolov5},
                                                 {"yolov8", Layout::yolov8},
                                                 {"yolox", Layout::yolox},
                                                 {"end-to-end", Layout::end_to_end},
                                                 {"torchvision", Layout::torchvision},
                                                 {"boxes", Layout::boxes},
                                                 {"detr", Layout::detr},
                                                 {"rt-detr", Layout::rt_detr}}};
constexpr std::array<Choice<Coordinates>, 3> coordinates{
    {{"xyxy", Coordinates::xyxy}, {"xywh", Coordinates::xywh}, {"cxcywh", Coordinates::cxcywh}}};

Section output_section(const json& object, TaskKind task) {
    switch (task) {
        case TaskKind::classify:
            return {object, "output.", {"tensor", "activation", "top"}};
        case TaskKind::segment:
            return {object,
                    "output.",
                    {"tensor", "activation", "threshold", "regions", "mask", "min_area", "background", "class_ids",
                     "channels_last", "multi_label", "margin", "ignore_border"}};
        case TaskKind::detect:
            return {object,
                    "output.",
                    {"tensor", "score", "classes", "layout", "activation", "decoded", "threshold", "iou", "max_boxes",
                     "class_aware", "coordinates", "normalized", "masks", "mask_threshold"}};
        case TaskKind::anomaly:
            return {object,
                    "output.",
                    {"tensor", "score", "threshold", "regions", "mask", "min_area", "margin", "ignore_border"}};
        default:
            return {object, "output.", {}};
    }
}

std::string read_tensor_name(const Section& section, const char* key) {
    const json* name = section.find(key);
    if (name == nullptr) return "";
    if (!name->is_string() && !name->is_number_unsigned()) section.refuse(key, "an output's name or index");
    return name->is_string() ? name->get<std::string>() : name->dump();
}

/// Zero and one have no logit.
std::optional<double> read_probability(const Section& section, const char* key) {
    const json* value = section.find(key);
    if (value == nullptr) return std::nullopt;
    if (!value->is_number() || *value <= 0 || *value >= 1) section.refuse(key, "a number between 0 and 1");
    return value->get<double>();
}

std::optional<double> read_threshold(const Section& section, TaskKind task) {
    if (task == TaskKind::anomaly) return section.number("threshold", -1e30, 1e30);
    return task == TaskKind::detect ? section.number("threshold", 0, 1) : read_probability(section, "threshold");
}

void read_maps(const Section& section, OutputRecipe& output) {
    output.regions = section.flag("regions").value_or(output.regions);
    output.mask = section.flag("mask").value_or(output.mask);
    output.min_area = section.integer("min_area", 1, INT32_MAX).value_or(output.min_area);
    const json* background = section.find("background");
    output.background = background != nullptr && background->is_null()
                            ? -1
                            : section.integer("background", 0, max_classes - 1).value_or(0);
    output.background_given = background != nullptr;
    output.class_ids = section.flag("class_ids");
    section.only_if(output.class_ids != true, "multi_label", R"(without "class_ids": true)");
    output.multi_label = section.flag("multi_label");
    if (output.multi_label == true && output.activation == Activation::softmax)
        section.refuse("activation", R"("sigmoid" or "none" with "multi_label": true)");
    output.channels_last = section.flag("channels_last");
    if (const auto margin = section.integer("margin", 0, max_input_side))
        output.margins = {*margin, *margin, *margin, *margin};
    output.ignore_border = section.flag("ignore_border").value_or(output.ignore_border);
}

void read_detection(const Section& section, OutputRecipe& output) {
    output.layout = section.choice("layout", layouts, false);
    output.iou = section.number("iou", 0, 1);
    output.max_boxes = section.integer("max_boxes", 1, most_boxes).value_or(output.max_boxes);
    output.class_aware = section.flag("class_aware").value_or(output.class_aware);
    section.only_if(output.layout == Layout::boxes, "coordinates", R"(with "layout": "boxes")");
    output.coordinates = section.choice("coordinates", coordinates, false).value_or(output.coordinates);
    output.normalized = section.flag("normalized");
    section.only_if(output.layout == Layout::yolox, "decoded", R"(with "layout": "yolox")");
    output.decoded = section.flag("decoded");
    output.masks = section.flag("masks").value_or(output.masks);
    output.mask_threshold =
        static_cast<float>(read_probability(section, "mask_threshold").value_or(output.mask_threshold));
}

}  // namespace

OutputRecipe read_output(const json& object, TaskKind task) {
    const Section section = output_section(object, task);
    OutputRecipe output;
    output.tensor = read_tensor_name(section, "tensor");
    output.score = read_tensor_name(section, "score");
    output.classes = read_tensor_name(section, "classes");
    if (const auto threshold = read_threshold(section, task)) output.threshold = static_cast<float>(*threshold);
    output.activation = section.choice("activation", activations, false);
    output.top = section.integer("top", 1, max_classes).value_or(output.top);
    read_maps(section, output);
    read_detection(section, output);
    return output;
}

}  // namespace sconce
