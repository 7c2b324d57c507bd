#include "recipe/parts.hpp"

namespace sconce {

OutputRecipe read_raw_settings(const nlohmann::json& object) {
    const JsonField section(object, "output", {});
    return {};
}

}  // namespace sconce
