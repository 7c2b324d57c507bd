// Finding a model's recipe, or one to start from.
#pragma once

#include "execute/loaded_model.hpp"
#include "protocol/messages.hpp"

namespace sconce {

/// Takes the first recipe that there is, with its labels. Fails if it is pinned to another model.
void choose_recipe(const message::Open& open, const ModelFile& model_file, LoadedModel& model);

}  // namespace sconce
