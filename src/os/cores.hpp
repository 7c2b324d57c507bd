#pragma once

namespace sconce::os {

/// The cores that this process may use. Threads that share a core count once.
int processor_cores();

}  // namespace sconce::os
