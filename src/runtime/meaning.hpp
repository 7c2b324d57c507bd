// What a network's outputs mean, where the recipe does not say.
#pragma once

#include "runtime/probe.hpp"

namespace sconce {

/// Holds the plain network's first outputs against the recipe, and fills in what the recipe leaves open.
void settle_outputs(Program& program, Stream& stream, const Tensors& outputs, const Values& values);

}  // namespace sconce
