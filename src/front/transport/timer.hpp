#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <optional>

namespace sconce {

using Clock = std::chrono::steady_clock;

/// Empty if that is so far off that it never comes.
std::optional<Clock::time_point> time_after(Clock::time_point start, std::uint64_t microseconds);

/// Returns whether `is_done` came true in time. Without `until` it waits for ever.
template <class Test>
bool wait_until(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
                std::optional<Clock::time_point> until, const Test& is_done) {
    if (until) return changed.wait_until(lock, *until, is_done);
    changed.wait(lock, is_done);
    return true;
}

/// How often watchdogs look at the time.
constexpr std::chrono::milliseconds tick{50};

/// The time since `last`, which it moves on. A host that stood still, as at a breakpoint, has not read its worker's
/// answers, so more than a few ticks at once do not count.
std::chrono::milliseconds time_awake_since(Clock::time_point& last);

/// Serves deadlines and watchdogs from a thread of its own, however busy the lanes and the callbacks are.
/// It lasts as long as the process.
class Timer {
public:
    using Key = std::pair<Clock::time_point, std::uint64_t>;

    /// It must not throw. It returns whether it is to run again, a tick later.
    using Action = std::function<bool()>;

    Timer();

    Key add(Clock::time_point when, Action action);

    /// The action may already be running.
    void remove(const Key& key);

private:
    [[noreturn]] void serve();

    std::mutex mutex_;
    std::condition_variable changed_;
    std::map<Key, Action> due_;
    std::uint64_t added_ = 0;
};

}  // namespace sconce
