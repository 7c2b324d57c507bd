// Whether a network gives each image of a batch the answer that it gives that image alone.
#pragma once

#include "execute/loaded_model.hpp"

namespace sconce {

/// Lowers the program's batch to one that is proven. In doubt, that is 1.
void settle_batch(LoadedModel& model, Stream& stream);

}  // namespace sconce
