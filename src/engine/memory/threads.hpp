// The threads that share the CPU's work.
#pragma once

#include "os/thread_pool.hpp"

namespace sconce {

using os::RowWork;

/// The first call fixes the number of threads for each lane of this process, as `wanted` unless that is zero. A later,
/// different number is an error. Returns the number in force.
int fix_cpu_threads(int wanted);

/// The number in force, or the default until one is fixed.
int cpu_threads();

/// Replaces the default, which is one thread for each core.
void set_default_cpu_threads(int (*count)());

/// Shares out ranges of rows, each with enough points to be worth a thread.
void parallel_rows(int width, int height, const RowWork& work);

/// From now on the calling thread shares out its rows with `share`, in ranges of at least `grain`. A library whose
/// threads spin after their work lends them so, or they would take the cores from Sconce's own.
void share_rows_with(void (*share)(int height, int grain, const RowWork& work));

}  // namespace sconce
