#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <vector>

#include "protocol/messages.hpp"

namespace sconce {

struct QueuedRun {
    message::Run run;
    std::chrono::steady_clock::time_point queued;
};

/// The few requests that the front library's scheduler has sent ahead, so that a lane need not wait for its next batch.
class LaneQueue {
public:
    /// Fails once the queue is closed.
    void push(message::Run run);

    /// Waits for a request, and takes with it the next ones that can share its run, up to `frames` in all. For those it
    /// waits until `delay` after the first was queued. Empty once the queue is closed.
    std::vector<QueuedRun> pop(std::size_t frames = 1, std::chrono::microseconds delay = {});

    /// Returns false if no request has come by then, and the queue is still open.
    bool wait_for_request(std::chrono::microseconds time);

    /// False if that request is not waiting.
    bool withdraw(std::uint64_t operation);

    /// Returns what was still waiting.
    std::deque<QueuedRun> close();

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<QueuedRun> waiting_;
    bool closed_ = false, gathering_ = false;
};

}  // namespace sconce
