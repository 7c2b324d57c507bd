// From a model's bytes to networks that have been checked.
#pragma once

#include "pipeline/pipeline.hpp"

namespace sconce {

/// Loads each model, finds its recipe and the device, builds its network and checks it, all into `pipeline`.
/// Returns the stream that it worked on, for the first lane.
std::unique_ptr<Stream> prepare_pipeline(const message::Open& open, Pipeline& pipeline);

}  // namespace sconce
