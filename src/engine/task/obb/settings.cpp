#include "../detect/tail_settings.hpp"

namespace sconce {

OutputRecipe read_obb_settings(const nlohmann::json& object) {
    const JsonField section(object, "output",
                            {"tensor", "layout", "threshold", "iou", "max_boxes", "class_aware", "normalized"});
    OutputRecipe output = read_tail_settings(section, 1);
    output.coordinates = Coordinates::cxcywh;
    return output;
}

}  // namespace sconce
