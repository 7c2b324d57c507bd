#include "runtime/queue.hpp"

#include <utility>

#include "base/error.hpp"

namespace sconce {

void Queue::push(message::Run run) {
    {
        const std::lock_guard lock(mutex_);
        if (closed_) fail(SCONCE_ERROR_CANCELLED, "the model is closing");
        jobs_.push_back({std::move(run), std::chrono::steady_clock::now()});
    }
    changed_.notify_one();
}

std::optional<Job> Queue::pop() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closed_ || !jobs_.empty(); });
    if (closed_) return std::nullopt;
    Job job = std::move(jobs_.front());
    jobs_.pop_front();
    return job;
}

bool Queue::withdraw(std::uint64_t ticket) {
    const std::lock_guard lock(mutex_);
    return std::erase_if(jobs_, [&](const Job& job) { return job.run.ticket == ticket; }) > 0;
}

std::deque<Job> Queue::close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_all();
    return std::exchange(jobs_, {});
}

}  // namespace sconce
