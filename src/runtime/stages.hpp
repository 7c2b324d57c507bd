#pragma once

#include <deque>

#include "runtime/chain.hpp"
#include "runtime/runner.hpp"

namespace sconce {

/// Takes one frame through a pipeline. `on_device` is where it is uploaded to.
Outcome run_stages(const Chain& chain, std::deque<Runner>& runners, const Frame& frame, Scratch& on_device,
                   const HostMemory& memory, Extras extras);

}  // namespace sconce
