#include "serve/queue.hpp"

#include <utility>

#include "base/error.hpp"

namespace sconce {
namespace {

bool can_share(const message::Run& run) {
    return !run.frames.empty() && !run.web && !run.extras.profile && !run.extras.input;
}

}  // namespace

void Queue::push(message::Run run) {
    {
        const std::lock_guard lock(mutex_);
        if (closed_) fail(SCONCE_ERROR_CANCELLED, "the model is closing");
        jobs_.push_back({std::move(run), std::chrono::steady_clock::now()});
    }
    changed_.notify_all();  // a lane that is gathering has the first call on it
}

std::vector<Job> Queue::pop(std::size_t frames, std::chrono::microseconds delay) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closed_ || (!jobs_.empty() && !gathering_); });
    std::vector<Job> jobs;
    if (closed_) return jobs;
    std::size_t taken = 0;
    const auto take_next = [&] {
        taken += jobs.emplace_back(std::move(jobs_.front())).run.frames.size();
        jobs_.pop_front();
    };
    jobs.reserve(frames);
    take_next();
    if (taken >= frames || !can_share(jobs[0].run)) return jobs;

    gathering_ = true;
    while (taken < frames &&
           changed_.wait_until(lock, jobs[0].queued + delay, [&] { return closed_ || !jobs_.empty(); }) && !closed_ &&
           can_share(jobs_.front().run) && taken + jobs_.front().run.frames.size() <= frames) {
        take_next();
    }
    gathering_ = false;
    if (!jobs_.empty()) changed_.notify_all();
    return jobs;
}

bool Queue::wait_for_job(std::chrono::microseconds time) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, time, [&] { return closed_ || !jobs_.empty(); });
}

bool Queue::withdraw(std::uint64_t operation) {
    const std::lock_guard lock(mutex_);
    return std::erase_if(jobs_, [&](const Job& job) { return job.run.operation == operation; }) > 0;
}

std::deque<Job> Queue::close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_all();
    return std::exchange(jobs_, {});
}

}  // namespace sconce
