#include "recipe/parts.hpp"

namespace sconce {

OutputRecipe read_anomaly_settings(const nlohmann::json& object) {
    const JsonField section(object, "output",
                            {"tensor", "score", "threshold", "regions", "mask", "min_area", "margin", "ignore_border"});
    OutputRecipe output = read_shared_settings(section);
    output.threshold = read_float(section, "threshold", -1e30, 1e30);
    return output;
}

}  // namespace sconce
