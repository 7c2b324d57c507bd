// The files that a recipe names: its labels, and its reference image.
#pragma once

#include "execute/loaded_model.hpp"

namespace sconce {

/// Each is looked for inside the model, unless the recipe came from elsewhere, and then beside the recipe.
void read_recipe_files(const message::Open& open, const ModelFile& model_file, bool recipe_is_given,
                       LoadedModel& model);

/// Puts the fixed reference on the device, unless the model runs in tiles, whose images may not fit there.
void upload_reference(LoadedModel& model, Stream& stream);

}  // namespace sconce
