#pragma once

#include "execute/loaded_model.hpp"

namespace sconce {

/// For a model without a recipe: sets its starter recipe to one with which it has opened and run a frame.
/// Where there is none, or only one for the task "raw", a warning says why.
void suggest_recipe(LoadedModel& model, Stream& stream);

}  // namespace sconce
