// From a model's bytes to networks that have been checked.
#pragma once

#include "runtime/chain.hpp"

namespace sconce {

/// Loads each model, finds its recipe and the device, builds its network and checks it, all into `chain`.
/// Returns the stream that it worked on, for the first lane.
std::unique_ptr<Stream> prepare_chain(const message::Open& open, Chain& chain);

}  // namespace sconce
