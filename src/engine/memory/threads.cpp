#include "memory/threads.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/error.hpp"
#include "memory/device.hpp"
#include "os/cores.hpp"
#include "os/process.hpp"

namespace sconce {
namespace {

std::atomic<int> fixed_threads = 0;
std::atomic<int (*)()> default_threads = os::processor_cores;
thread_local void (*borrowed_threads)(int, int, const RowWork&) = nullptr;
thread_local bool in_parallel = false;

/// Waking a thread costs about as long as this waits, and a frame's loops follow each other more closely.
template <class Ready>
void spin_until(Ready ready) {
    const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(50);
    while (!ready() && std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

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
    if (parts > 1)
        return Stream::exists() ? Stream::current().helpers().run(height, parts, work)
                                : ThreadPool().run(height, parts, work);
    if (height > 0) work(0, height);
}

ThreadPool::~ThreadPool() {
    {
        const std::lock_guard lock(mutex_);
        closing_ = true;
    }
    posted_.notify_all();
    for (std::thread& helper : helpers_) helper.join();
}

void ThreadPool::run(int height, int parts, const RowWork& work) {
    while (std::ssize(helpers_) < parts - 1) helpers_.emplace_back([this] { help(); });
    std::unique_lock lock(mutex_);
    work_ = &work;
    height_ = height;
    untaken_ = unfinished_ = parts_ = parts;
    posted_.notify_all();
    take_parts(lock);
    lock.unlock();
    spin_until([&] { return unfinished_ == 0; });
    lock.lock();
    done_.wait(lock, [&] { return unfinished_ == 0; });
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void ThreadPool::help() {
    os::prepare_thread("sconce-helper");
    for (;;) {
        spin_until([&] { return untaken_ > 0; });
        std::unique_lock lock(mutex_);
        posted_.wait(lock, [&] { return closing_ || untaken_ > 0; });
        if (closing_) return;
        take_parts(lock);
    }
}

void ThreadPool::take_parts(std::unique_lock<std::mutex>& lock) {
    while (untaken_ > 0) {
        const std::int64_t part = parts_ - untaken_--;
        std::exception_ptr failure;
        lock.unlock();
        in_parallel = true;
        try {
            (*work_)(static_cast<int>(height_ * part / parts_), static_cast<int>(height_ * (part + 1) / parts_));
        } catch (...) {
            failure = std::current_exception();
        }
        in_parallel = false;
        lock.lock();
        if (failure) failure_ = failure;
        if (--unfinished_ == 0) done_.notify_one();
    }
}

}  // namespace sconce
