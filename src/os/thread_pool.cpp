#include "os/thread_pool.hpp"

#include <chrono>
#include <utility>

#include "os/process.hpp"

namespace sconce::os {
namespace {

/// Waking a thread costs about as long as this waits, and a frame's loops follow each other more closely.
template <class Ready>
void spin_until(Ready ready) {
    const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(50);
    while (!ready() && std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

}  // namespace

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
    prepare_thread("sconce-helper");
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
        try {
            (*work_)(static_cast<int>(height_ * part / parts_), static_cast<int>(height_ * (part + 1) / parts_));
        } catch (...) {
            failure = std::current_exception();
        }
        lock.lock();
        if (failure) failure_ = failure;
        if (--unfinished_ == 0) done_.notify_one();
    }
}

}  // namespace sconce::os
