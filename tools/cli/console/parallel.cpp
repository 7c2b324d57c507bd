#include "console/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

#include "console/progress.hpp"

namespace sconce::cli {

void for_each_index(std::size_t count, const std::function<void(std::size_t)>& work) {
    constexpr unsigned most_threads = 8;  // each holds whole images
    ProgressBar progress(count);
    std::atomic<std::size_t> next = 0;
    std::mutex mutex;
    std::size_t failed_at = count;
    std::exception_ptr failure;
    const auto serve = [&](bool shows_progress) {
        auto show_at = std::chrono::steady_clock::now();
        for (std::size_t index = next++; index < count; index = next++) {
            if (shows_progress && std::chrono::steady_clock::now() >= show_at) {
                progress.show(index);
                show_at = std::chrono::steady_clock::now() + std::chrono::milliseconds(100);
            }
            try {
                work(index);
            } catch (...) {
                next = count;
                const std::lock_guard lock(mutex);
                if (index < failed_at) failure = std::current_exception();
                failed_at = std::min(failed_at, index);
            }
        }
    };
    {
        std::vector<std::jthread> others;
        for (unsigned i = 1; i < std::min(std::thread::hardware_concurrency(), most_threads); ++i)
            others.emplace_back(serve, false);
        serve(true);
    }
    if (failure) std::rethrow_exception(failure);
}

}  // namespace sconce::cli
