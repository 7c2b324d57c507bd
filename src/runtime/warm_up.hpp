#pragma once

#include "runtime/runner.hpp"

namespace sconce {

/// Captures the runner's graphs and takes frames through it. Lanes do this one after another.
void warm_up(Runner& runner, Program& program);

}  // namespace sconce
