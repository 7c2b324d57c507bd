#pragma once

#include "runtime/probe.hpp"

namespace sconce {

/// Swaps the plain network for the most rewritten form that answers the probe as it did, with `plain`.
void tune(Program& program, const NetworkFile& file, Stream& stream, const Values& plain);

}  // namespace sconce
