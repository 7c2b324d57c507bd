// Replaces the process's malloc with one that can be made to fail, on every thread.
#pragma once

#include <cstdint>

namespace sconce::test {

/// Until stop_failing(), allocation number `first` from now fails. If it is `lasting`, so do all after it.
void start_failing(std::int64_t first, bool lasting);

/// Returns whether any failed.
bool stop_failing();

}  // namespace sconce::test
