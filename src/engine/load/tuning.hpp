#pragma once

#include "execute/probe.hpp"

namespace sconce {

/// Swaps the plain network for the most rewritten form that answers the probe as it did, with `plain`.
void tune(LoadedModel& model, const NetworkBuilder& builder, Stream& stream, const Values& plain);

}  // namespace sconce
