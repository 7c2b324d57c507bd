#include "memory/threads.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "memory/device.hpp"
#include "os/cores.hpp"

namespace sconce {
namespace {

std::atomic<int> fixed_threads = 0;
std::atomic<int (*)()> default_threads = os::processor_cores;
thread_local void (*borrowed_threads)(int, int, const RowWork&) = nullptr;
thread_local bool in_parallel = false;

}  // namespace

int fix_cpu_threads(int wanted) {
    int none = 0;
    fixed_threads.compare_exchange_strong(none, wanted > 0 ? wanted : cpu_threads());
    const int in_force = fixed_threads;
    if (wanted != 0 && wanted != in_force) {
        fail(SCONCE_ERROR_OPTION, "threads=", wanted, " cannot be set: the first model fixed it at ", in_force,
             " for the whole process");
    }
    return in_force;
}

int cpu_threads() { return fixed_threads > 0 ? fixed_threads.load() : default_threads.load()(); }

void set_default_cpu_threads(int (*count)()) { default_threads = count; }

void share_rows_with(void (*share)(int, int, const RowWork&)) { borrowed_threads = share; }

void parallel_rows(int width, int height, const RowWork& work) {
    constexpr int points_worth_a_thread = 16384;
    const int grain = std::max(1, points_worth_a_thread / width);
    if (borrowed_threads != nullptr) return borrowed_threads(height, grain, work);
    const int parts = in_parallel ? 1 : std::min(height / grain, cpu_threads());
    if (parts <= 1) {
        if (height > 0) work(0, height);
        return;
    }
    const RowWork part = [&work](int first, int last) {
        struct Inside {
            Inside() { in_parallel = true; }
            ~Inside() { in_parallel = false; }
        } const inside;
        work(first, last);
    };
    Stream::exists() ? Stream::current().helpers().run(height, parts, part) : os::ThreadPool().run(height, parts, part);
}

}  // namespace sconce
