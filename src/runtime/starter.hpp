#pragma once

#include "runtime/program.hpp"

namespace sconce {

/// For a model without a recipe: tries it on images, and sets its starter recipe.
void suggest_recipe(Program& program, Stream& stream);

}  // namespace sconce
