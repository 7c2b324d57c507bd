#include "recipe/parts.hpp"

namespace sconce {

OutputRecipe read_classify_settings(const nlohmann::json& object) {
    const JsonField section(object, "output", {"tensor", "activation", "top"});
    OutputRecipe output = read_shared_settings(section);
    output.top = section.integer("top", 1, max_classes).value_or(output.top);
    output.raw_scores = output.activation == Activation::none;
    return output;
}

}  // namespace sconce
