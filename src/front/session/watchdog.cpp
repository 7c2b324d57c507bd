// The scheduler's part that deals with jobs that do not end: the watchdog, health, draining and closing.
#include <algorithm>
#include <iterator>

#include "base/make_error.hpp"
#include "session/scheduler.hpp"

namespace sconce {
namespace {

using namespace std::chrono_literals;

/// A job has stalled once it is silent for this long, and for this many times the longest silence of any other.
struct Stall {
    Milliseconds least;
    int times;
};
constexpr Stall while_awaited{5s, 10}, once_given_up{500ms, 4};

/// A process that waits for a driver cannot be killed.
constexpr Milliseconds longest_kill = 10s;

/// For the callbacks of the jobs that a drain cancels.
constexpr Milliseconds after_a_drain = 1s;

}  // namespace

bool Scheduler::is_stalled() const {
    const std::shared_ptr<Job> job = oldest(Phase::sent);
    if (!job) return false;
    const Stall stall = job->has_ended_ ? once_given_up : while_awaited;
    return job->silence_ >= std::max(stall.least, stall.times * longest_silence_);
}

void Scheduler::progressed(Job& job) noexcept {
    const Lock lock(mutex_);
    longest_silence_ = std::max(longest_silence_, job.silence_);
    job.silence_ = {};
}

void Scheduler::watch() noexcept {
    Lock lock(mutex_);
    const Milliseconds passed = time_awake_since(watched_);
    if (callbacks_ > 0) callback_silence_ += passed;
    if (callbacks_ > 0 || closed_) changed_.notify_all();
    const std::shared_ptr<Job> job = oldest(Phase::sent);
    if (!job) return;

    // The first tick may be for time before the job started, so the limit is held against the earlier ones alone.
    const Milliseconds limit = job->product_.version->options().watchdog;
    const Milliseconds overdue = job->silence_ - limit;
    job->silence_ += passed;
    if (overdue < 0ms) return;
    const double seconds = static_cast<double>(limit.count()) / 1000;
    const auto hung = [&](const char* what) {
        return make_error(SCONCE_ERROR_WORKER_HUNG, what, ", because a request ran past its watchdog limit of ",
                          seconds, " s");
    };
    if (job->connection_->stop(hung("the worker was ended")) && overdue < longest_kill) return;
    write_off_sent(hung("the model is out of use until its network returns"));
    dispatch(lock);
}

void Scheduler::write_off_sent(const Error& error) noexcept {
    while (const std::shared_ptr<Job> job = oldest(Phase::sent)) {
        job->product_.version->write_off(error);
        end(*job, &error);
        move(*job, Phase::written_off);
    }
}

/// Only the engine knows which of its jobs have started.
void Scheduler::withdraw_sent(Lock& lock) noexcept {
    try {
        const std::vector<std::shared_ptr<Job>> jobs(running_.begin(), running_.end());
        for (const std::shared_ptr<Job>& job : jobs) {
            if (job->phase_ != Phase::sent || job->has_ended_ || job == oldest(Phase::sent)) continue;
            const std::shared_ptr<Connection> connection = job->connection_;
            const Error error = model_released();
            lock.unlock();
            connection->call(message::Withdraw{{}, job->run_.model, job->id(), error.status(), error.what()}, nullptr,
                             {1s, false});
            lock.lock();
        }
    } catch (...) {
        // They run instead, or stall.
        if (!lock) lock.lock();
    }
}

Scheduler::Drained Scheduler::drain(std::uint64_t timeout_us, bool waits_for_callbacks) {
    std::optional<Clock::time_point> until = time_after(Clock::now(), timeout_us);
    Lock lock(mutex_);
    const std::uint64_t last = counts_.statistics().submitted;
    const auto is_open = [last](const std::shared_ptr<Job>& job) { return job->number_ <= last && !job->has_ended_; };
    const auto have_ended = [&] {
        return std::ranges::none_of(running_, is_open) && std::ranges::none_of(waiting_, is_open);
    };

    Drained drained;
    if (!wait_until(changed_, lock, until, have_ended)) {
        // Those that wait go first, or they would take the places that the others leave in the engine.
        std::vector<std::shared_ptr<Job>> late;
        std::ranges::copy_if(waiting_, std::back_inserter(late), is_open);
        std::ranges::copy_if(running_, std::back_inserter(late), is_open);
        lock.unlock();
        const Error error =
            make_error(SCONCE_ERROR_CANCELLED, "the request was cancelled, because a drain ran out of time");
        for (const std::shared_ptr<Job>& job : late) give_up(*job, error);
        lock.lock();
        until = Clock::now() + after_a_drain;
        wait_until(changed_, lock, until, have_ended);
        std::ranges::sort(late, {}, [](const std::shared_ptr<Job>& job) { return job->number_; });
        for (const std::shared_ptr<Job>& job : late) {
            if (job->was_cancelled_ || !job->has_ended_)
                drained.cancelled_tags.insert(drained.cancelled_tags.end(), job->tags_.begin(), job->tags_.end());
        }
    }
    // Callbacks run in the order in which their jobs ended.
    const std::uint64_t due = returned_callbacks_ + callbacks_;
    drained.callbacks_returned =
        !waits_for_callbacks || wait_until(changed_, lock, until, [&] { return returned_callbacks_ >= due; });
    return drained;
}

void Scheduler::close() noexcept {
    Lock lock(mutex_);
    closed_ = true;
    changed_.notify_all();
    withdraw_sent(lock);
    const Error released = model_released();
    for (;; changed_.wait(lock)) {
        while (const std::shared_ptr<Job> job = first_ready(nullptr)) retire(*job, &released);
        if (is_stalled()) write_off_sent(released);
        if (waiting_.empty() && running_.empty()) return;
    }
}

void Scheduler::wait_for_callbacks() noexcept {
    // This has no time limit, because the host may free what a callback uses as soon as it returns.
    Lock lock(mutex_);
    changed_.wait(lock, [&] { return callbacks_ == 0; });
}

sconce_health Scheduler::health() {
    Lock lock(mutex_);
    const RequestCounts counts = counts_;
    const bool stalled = is_stalled() || callback_silence_ >= while_awaited.least;
    const std::shared_ptr<ModelVersion> version = product_.version;
    const auto waiting = static_cast<std::uint32_t>(waiting_.size());
    const auto callbacks = static_cast<std::uint32_t>(callbacks_);
    const Clock::time_point now = Clock::now();
    Clock::time_point first = waiting_.empty() ? now : waiting_.front()->started_;
    for (const std::shared_ptr<Job>& job : running_) first = std::min(first, job->started_);
    lock.unlock();

    sconce_health health = counts.health();
    health.state = version->state();
    if (health.state == SCONCE_STATE_SERVING && stalled) health.state = SCONCE_STATE_STALLED;
    health.waiting = waiting;
    health.callbacks_waiting = callbacks;
    health.oldest_ms = std::chrono::duration<double, std::milli>(now - first).count();
    return health;
}

}  // namespace sconce
