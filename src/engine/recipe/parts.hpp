// The two objects inside a recipe.
#pragma once

#include "recipe/recipe.hpp"
#include "recipe/section.hpp"

namespace sconce {

constexpr int max_input_side = 16384;

void read_tiling(const Section& section, InputRecipe& input, TaskKind task);
InputRecipe read_input(const nlohmann::json& object, TaskKind task);
OutputRecipe read_output(const nlohmann::json& object, TaskKind task);

}  // namespace sconce
