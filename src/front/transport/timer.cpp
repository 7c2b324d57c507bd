#include "transport/timer.hpp"

#include <algorithm>

#include "os/thread.hpp"

namespace sconce {

std::optional<Clock::time_point> time_after(Clock::time_point start, std::uint64_t microseconds) {
    constexpr std::uint64_t century = 100ULL * 365 * 24 * 3600 * 1000 * 1000;
    if (microseconds > century) return std::nullopt;
    return start + std::chrono::microseconds(microseconds);
}

std::chrono::milliseconds time_awake_since(Clock::time_point& last) {
    const auto passed = std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - last);
    last += passed;
    return std::min(passed, 4 * tick);
}

Timer::Timer() {
    os::start_thread("sconce-timer", [this] { serve(); });
}

Timer::Key Timer::add(Clock::time_point when, Action action) {
    const std::lock_guard lock(mutex_);
    const auto entry = due_.emplace(Key(when, ++added_), std::move(action)).first;
    if (entry == due_.begin()) changed_.notify_one();
    return entry->first;
}

void Timer::remove(const Key& key) {
    const std::lock_guard lock(mutex_);
    due_.erase(key);
}

void Timer::serve() {
    for (;;) {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return !due_.empty(); });
        const Clock::time_point next = due_.begin()->first.first;
        if (Clock::now() < next) {
            changed_.wait_until(lock, next);
            continue;
        }
        auto entry = due_.extract(due_.begin());
        lock.unlock();
        if (!entry.mapped()()) continue;
        entry.key().first = Clock::now() + tick;
        lock.lock();
        due_.insert(std::move(entry));
    }
}

}  // namespace sconce
