// Sharing the CPU between decoding and the network. All of it must be settled before the engine is loaded.
#pragma once

#include <cstddef>

namespace sconce::cli {

/// Those that a scheduler has left to this process.
std::size_t usable_cores();

/// False only where there is no NVIDIA driver at all.
bool may_have_a_gpu();

/// OpenMP's threads spin for milliseconds after an operator, on cores that the decoders need. The user's own setting
/// stays.
void keep_idle_threads_from_spinning();

}  // namespace sconce::cli
