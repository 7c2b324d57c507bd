#pragma once

#include <deque>

#include "execute/runner.hpp"
#include "pipeline/pipeline.hpp"

namespace sconce {

/// Takes one frame through a pipeline. `on_device` is where it is uploaded to.
Outcome run_stages(const Pipeline& pipeline, std::deque<Runner>& runners, const Frame& frame, Scratch& on_device,
                   const HostMemory& memory, Extras extras);

}  // namespace sconce
