#pragma once

#include "execute/runner.hpp"

namespace sconce {

/// Captures the runner's graphs and takes frames through it. Lanes do this one after another.
void warm_up(Runner& runner, LoadedModel& model);

}  // namespace sconce
