// Whether a network gives each image of a batch the answer that it gives that image alone.
#pragma once

#include "runtime/program.hpp"

namespace sconce {

/// Lowers the program's batch to one that is proven. In doubt, that is 1.
void settle_batch(Program& program, Stream& stream);

}  // namespace sconce
