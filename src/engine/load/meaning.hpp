// What a network's outputs mean, where the recipe does not say.
#pragma once

#include "execute/probe.hpp"

namespace sconce {

/// Holds the plain network's first outputs against the recipe, and fills in what the recipe leaves open. It may run
/// the network again. Fails with the line to add where the meaning is not certain.
///
/// Without `outputs`, the network could not be run. Each frame must then confirm what the graph does not prove.
void settle_outputs(LoadedModel& model, Stream& stream, const Tensors& outputs, const Values& values);

}  // namespace sconce
