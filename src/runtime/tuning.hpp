#pragma once

#include "runtime/probe.hpp"

namespace sconce {

/// Swaps the plain network for a faster form, unless that answers the probe differently from `plain`.
void tune(Program& program, const NetworkFile& file, Stream& stream, const Values& plain);

}  // namespace sconce
