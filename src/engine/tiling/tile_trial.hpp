// Chooses the overlap and the stride of tiles at open, by what the network is measured to need.
#pragma once

#include <string>

#include "execute/loaded_model.hpp"

namespace sconce {

/// Fills in `model.tiles`, and the settings that the recipe leaves open. Fails if those that it states leave seams.
void settle_tiles(LoadedModel& model, Stream& stream);

/// JSON for the description. Empty if the model has no tiles.
std::string describe_tiles(const LoadedModel& model);

}  // namespace sconce
