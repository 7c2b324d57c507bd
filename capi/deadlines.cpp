#include "deadlines.hpp"

#include <thread>

#include "boundary.hpp"
#include "os/process.hpp"
#include "request.hpp"

namespace sconce {

Deadlines::Deadlines() {
    std::thread([this] { watch(); }).detach();
}

void Deadlines::add(Clock::time_point when, const std::shared_ptr<Request>& request) {
    const std::lock_guard lock(mutex_);
    due_.emplace(std::pair(when, request->id()), request);
    changed_.notify_one();
}

void Deadlines::remove(Clock::time_point when, const Request& request) {
    const std::lock_guard lock(mutex_);
    due_.erase({when, request.id()});
}

void Deadlines::watch() {
    os::prepare_thread("sconce-deadline");
    for (;;) {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return !due_.empty(); });
        const Clock::time_point next = due_.begin()->first.first;
        if (Clock::now() < next) {
            changed_.wait_until(lock, next);
            continue;
        }
        const std::shared_ptr<Request> request = due_.extract(due_.begin()).mapped().lock();
        lock.unlock();
        // If this fails, the request is still found to be late when it finishes.
        if (request) guarded([&] { request->expire(); });
    }
}

}  // namespace sconce
