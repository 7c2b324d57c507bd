#include "recipe/parts.hpp"

namespace sconce {

OutputRecipe read_anomaly_settings(const nlohmann::json& object) {
    const JsonField section(
        object, "output",
        {"tensor", "score", "threshold", "grow_threshold", "regions", "mask", "min_area", "margin", "ignore_border"});
    OutputRecipe output = read_shared_settings(section);
    output.threshold = read_float(section, "threshold", -1e30, 1e30);
    set_grow_threshold(section, read_float(section, "grow_threshold", -1e30, 1e30), output);
    return output;
}

}  // namespace sconce
