#include "recipe/parts.hpp"

namespace sconce {
namespace {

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

}  // namespace

OutputRecipe read_detect_settings(const nlohmann::json& object) {
    const JsonField section(object, "output",
                            {"tensor", "score", "classes", "layout", "activation", "decoded", "threshold", "iou",
                             "max_boxes", "class_aware", "coordinates", "normalized", "masks", "mask_threshold"});
    OutputRecipe output = read_shared_settings(section);
    output.threshold = read_float(section, "threshold", 0, 1);
    output.layout = section.choice("layout", layouts, false);
    section.only_if(output.layout == Layout::boxes, "coordinates", R"(with "layout": "boxes")");
    output.coordinates = section.choice("coordinates", coordinates, false).value_or(output.coordinates);
    section.only_if(output.layout == Layout::yolox, "decoded", R"(with "layout": "yolox")");
    output.decoded = section.flag("decoded");
    output.masks = section.flag("masks").value_or(output.masks);
    output.mask_threshold = read_probability(section, "mask_threshold").value_or(output.mask_threshold);
    return output;
}

}  // namespace sconce
