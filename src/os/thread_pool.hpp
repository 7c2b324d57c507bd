#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace sconce::os {

/// Does the rows from the first up to the second.
using RowWork = std::function<void(int, int)>;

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

}  // namespace sconce::os
