// The two objects inside a recipe.
#pragma once

#include "recipe/recipe.hpp"
#include "recipe/section.hpp"

namespace sconce {

InputRecipe read_input(const nlohmann::json& object, TaskKind task);
OutputRecipe read_output(const nlohmann::json& object, TaskKind task);

}  // namespace sconce
