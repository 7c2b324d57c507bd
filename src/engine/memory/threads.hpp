// The threads that share the CPU's work.
#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace sconce {

/// The first call fixes the number of threads for each lane of this process, as `wanted` unless that is zero. A later,
/// different number is an error. Returns the number in force.
int fix_cpu_threads(int wanted);

/// The number in force, or the default until one is fixed.
int cpu_threads();

/// Replaces the default, which is one thread for each core.
void set_default_cpu_threads(int (*count)());

/// Does the rows from the first up to the second.
using RowWork = std::function<void(int, int)>;

/// Shares out ranges of rows, each with enough points to be worth a thread.
void parallel_rows(int width, int height, const RowWork& work);

/// From now on the calling thread shares out its rows with `share`, in ranges of at least `grain`. A library whose
/// threads spin after their work lends them so, or they would take the cores from Sconce's own.
void share_rows_with(void (*share)(int height, int grain, const RowWork& work));

/// Helpers for one thread. They start when they are first needed, and sleep soon after their work.
class ThreadPool {
public:
    ThreadPool() = default;
    ~ThreadPool();
    ThreadPool(const ThreadPool&) = delete;
    ThreadPool& operator=(const ThreadPool&) = delete;

    /// Cuts the rows into `parts`. The caller works too, and takes any part that no helper has taken in time.
    void run(int height, int parts, const RowWork& work);

private:
    void help();
    void take_parts(std::unique_lock<std::mutex>& lock);

    std::mutex mutex_;
    std::condition_variable posted_, done_;
    const RowWork* work_ = nullptr;
    int height_ = 0, parts_ = 0;
    std::atomic<int> untaken_ = 0, unfinished_ = 0;
    std::exception_ptr failure_;
    bool closing_ = false;
    std::vector<std::thread> helpers_;
};

}  // namespace sconce
