#include "serve/queue.hpp"

#include <utility>

#include "base/error.hpp"

namespace sconce {
namespace {

bool can_share(const message::Run& run) {
    return !run.frames.empty() && !run.web && !run.extras.profile && !run.extras.input;
}

}  // namespace

void LaneQueue::push(message::Run run) {
    {
        const std::lock_guard lock(mutex_);
        if (closed_) fail(SCONCE_ERROR_CANCELLED, "the model is closing");
        waiting_.push_back({std::move(run), std::chrono::steady_clock::now()});
    }
    changed_.notify_all();  // a lane that is gathering has the first call on it
}

std::vector<QueuedRun> LaneQueue::pop(std::size_t frames, std::chrono::microseconds delay) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closed_ || (!waiting_.empty() && !gathering_); });
    std::vector<QueuedRun> batch;
    if (closed_) return batch;
    std::size_t taken = 0;
    const auto take_next = [&] {
        taken += batch.emplace_back(std::move(waiting_.front())).run.frames.size();
        waiting_.pop_front();
    };
    batch.reserve(frames);
    take_next();
    if (taken >= frames || !can_share(batch[0].run)) return batch;

    gathering_ = true;
    while (taken < frames &&
           changed_.wait_until(lock, batch[0].queued + delay, [&] { return closed_ || !waiting_.empty(); }) &&
           !closed_ && can_share(waiting_.front().run) && taken + waiting_.front().run.frames.size() <= frames) {
        take_next();
    }
    gathering_ = false;
    if (!waiting_.empty()) changed_.notify_all();
    return batch;
}

bool LaneQueue::wait_for_request(std::chrono::microseconds time) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, time, [&] { return closed_ || !waiting_.empty(); });
}

bool LaneQueue::withdraw(std::uint64_t operation) {
    const std::lock_guard lock(mutex_);
    return std::erase_if(waiting_, [&](const QueuedRun& request) { return request.run.operation == operation; }) > 0;
}

std::deque<QueuedRun> LaneQueue::close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_all();
    return std::exchange(waiting_, {});
}

}  // namespace sconce
