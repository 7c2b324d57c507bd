#pragma once

#include "execute/probe.hpp"

namespace sconce {

/// Swaps the plain network for the most rewritten form that answers the probe as it did, with `plain`.
void tune(LoadedModel& model, const NetworkBuilder& builder, Stream& stream, const Values& plain);

/// After the last trial. Shapes that come later are not timed, and what has been chosen goes to the cache.
void end_tuning(LoadedModel& model);

}  // namespace sconce
