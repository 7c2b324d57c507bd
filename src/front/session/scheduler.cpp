#include "session/scheduler.hpp"

#include <algorithm>
#include <utility>

#include "base/immortal.hpp"
#include "base/make_error.hpp"
#include "os/thread.hpp"

namespace sconce {
namespace {

/// For the pixels in the backlog, and again for the results that wait for their callbacks.
constexpr std::uint64_t most_backlog_bytes = sizeof(void*) == 4 ? 250'000'000 : 1'000'000'000;

/// An error that waits for its callback takes little room, and a burst of dropped frames makes many.
constexpr std::size_t most_callbacks = 65536;

std::size_t places_of(const ModelVersion& version) { return version.options().queue + version.opened().lanes; }

}  // namespace

void Scheduler::start() {
    immortal<Timer>().add(Clock::now() + tick, [weak = weak_from_this()] {
        const std::shared_ptr<Scheduler> self = weak.lock();
        if (self) self->watch();
        return self != nullptr;
    });
}

void Scheduler::rerouted() noexcept {
    Lock lock(mutex_);
    dispatch(lock);
}

Product Scheduler::change(Product product) {
    const Lock lock(mutex_);
    if (closed_) throw model_released();
    if (product.version != product_.version) longest_silence_ = {};
    changed_.notify_all();
    return std::exchange(product_, std::move(product));
}

Product Scheduler::product() {
    const Lock lock(mutex_);
    return product_;
}

void Scheduler::wait_until_unused(const ModelVersion& version) noexcept {
    Lock lock(mutex_);
    changed_.wait(lock, [&] { return serving() != &version; });
}

void Scheduler::submit(const std::shared_ptr<Job>& job, const std::function<void()>& stage) {
    Lock lock(mutex_);
    job->place_ = waiting_.insert(waiting_.end(), job);
    job->phase_ = Phase::blocked;
    job->product_ = product_;
    job->ahead_ = waiting_.size() + running_.size() - 1;
    counts_.began();
    job->number_ = counts_.statistics().submitted;
    try {
        wait_for_place(*job, lock);
        move(*job, Phase::staging);
        lock.unlock();
        stage();
        lock.lock();
        accept(job);
    } catch (...) {
        if (!lock) lock.lock();
        const Error error = current_error();
        job->has_callback_ = false;
        retire(*job, &error);
        dispatch(lock);
        throw;
    }
    dispatch(lock);
}

void Scheduler::wait_for_place(Job& job, Lock& lock) {
    blocked_.push_back(&job);
    for (;;) {
        if (closed_) throw model_released();
        if (job.given_up_) throw Error(*job.given_up_);
        const Options& options = job.product_.version->options();
        if (!can_call_back(job)) {
            if (when_full_ != WhenFull::block || callback_silence_ >= options.watchdog) {
                fail(SCONCE_ERROR_QUEUE_FULL, "the backlog is full, with ", callbacks_,
                     " requests whose completion callback has not returned");
            }
        } else if (has_place(job)) {
            return;
        } else if (when_full_ == WhenFull::refuse) {
            fail(SCONCE_ERROR_QUEUE_FULL, "the queue is full, with ", job.ahead_, " requests waiting or running");
        }
        if (job.deadline_ && Clock::now() >= *job.deadline_)
            fail(SCONCE_ERROR_EXPIRED, "the deadline passed while the queue was full");
        const std::shared_ptr<Job> stalest = when_full_ == WhenFull::drop_oldest ? first_ready(nullptr) : nullptr;
        if (stalest && stalest->number_ < job.number_) {
            const Error error = make_error(SCONCE_ERROR_DROPPED, "dropped from a full queue for a newer request");
            retire(*stalest, &error);
        } else if (job.deadline_) {
            changed_.wait_until(lock, *job.deadline_);
        } else {
            changed_.wait(lock);  // the watchdog bounds each job ahead
        }
    }
}

bool Scheduler::has_place(const Job& job) const {
    // Callers may be blocked on the very callback that this call comes from.
    const auto is_earlier = [&](const Job* other) { return other->number_ < job.number_; };
    const auto passed = job.is_from_callback_ ? std::count_if(blocked_.begin(), blocked_.end(), is_earlier) : 0;
    const std::size_t ahead = job.ahead_ - static_cast<std::size_t>(passed);
    const ModelVersion& version = *job.product_.version;
    const bool may_wait_there = job.may_use_backlog_ && when_full_ == WhenFull::block;
    return ahead <
           places_of(version) + (may_wait_there && ready_bytes_ < most_backlog_bytes ? version.options().backlog : 0);
}

bool Scheduler::can_call_back(const Job& job) const {
    // A swap waits for the old version's jobs, and may itself have been called from a callback.
    if (!job.has_callback_ || job.is_from_callback_ || job.product_.version != product_.version) return true;
    return undelivered_ < product_.version->options().backlog && undelivered_bytes_ < most_backlog_bytes &&
           callbacks_ < most_callbacks;
}

void Scheduler::accept(const std::shared_ptr<Job>& job) {
    if (closed_) throw model_released();
    if (job->given_up_) throw Error(*job->given_up_);
    ModelVersion& version = *job->product_.version;
    const std::string& why_no_frames = version.opened().why_no_frames;
    if (!job->run_.frames.empty() && !why_no_frames.empty()) fail(SCONCE_ERROR_RECIPE, why_no_frames);
    if (const std::optional<Error> refusal = version.route().refusal) throw Error(*refusal);
    if (job->deadline_) {
        job->expiry_ = immortal<Timer>().add(*job->deadline_, [owner = weak_from_this(), due = std::weak_ptr(job)] {
            const std::shared_ptr<Scheduler> self = owner.lock();
            if (const std::shared_ptr<Job> late = due.lock(); late && self) self->give_up(*late, deadline_passed());
            return false;
        });
    }
    job->run_.model = version.id();
    job->run_.operation = job->id();
    job->staged_bytes_ = job->held_bytes();
    move(*job, Phase::ready);
}

/// The version whose turn it is. No job of a later one starts before all of its own have ended, so results keep their
/// order, and the two never need memory at once.
const ModelVersion* Scheduler::serving() const {
    const Jobs& first = running_.empty() ? waiting_ : running_;
    return first.empty() ? nullptr : first.front()->product_.version.get();
}

/// Of any version, if that is null.
std::shared_ptr<Job> Scheduler::first_ready(const ModelVersion* version) const {
    for (const std::shared_ptr<Job>& job : waiting_) {
        if (version != nullptr && job->product_.version.get() != version) break;
        if (job->phase_ == Phase::ready) return job;
    }
    return nullptr;
}

/// Of those that have been sent.
std::shared_ptr<Job> Scheduler::oldest(Phase phase) const {
    const auto found = std::ranges::find(running_, phase, [](const std::shared_ptr<Job>& job) { return job->phase_; });
    return found == running_.end() ? nullptr : *found;
}

/// A batch for each lane, and the next one. Under drop-oldest, what waits must stay here, where it can be dropped.
std::size_t Scheduler::window(const ModelVersion& version) const {
    const std::size_t running = std::size_t{version.opened().lanes} * version.options().engine.batch;
    return when_full_ == WhenFull::drop_oldest ? std::min(running, places_of(version) - 1) : 2 * running;
}

void Scheduler::dispatch(Lock& lock) noexcept {
    // One thread sends at a time, which keeps the order. It looks again after each job.
    if (std::exchange(dispatching_, true)) return;
    while (const std::shared_ptr<Job> job = first_ready(serving())) {
        const ModelVersion::Route route = job->product_.version->route();
        if (route.refusal) {
            retire(*job, &*route.refusal);
        } else if (route.connection && !closed_ && sent_ < window(*job->product_.version)) {
            send(job, route.connection, lock);
        } else {
            break;
        }
    }
    dispatching_ = false;
}

void Scheduler::send(const std::shared_ptr<Job>& job, const std::shared_ptr<Connection>& connection,
                     Lock& lock) noexcept {
    ModelVersion& version = *job->product_.version;
    const bool is_alone = sent_ == 0;
    job->connection_ = connection;
    // Waiting for a batch to fill is time in the queue.
    job->silence_ =
        -std::chrono::ceil<Milliseconds>(std::chrono::microseconds(version.options().engine.batch_delay_us));
    move(*job, Phase::sent);
    lock.unlock();
    std::optional<Error> error;
    try {
        if (is_alone) version.add_spares(*job, job->run_);
        if (connection->run(job, job->run_)) return lock.lock();
    } catch (...) {
        error = current_error();
    }
    lock.lock();
    if (job->phase_ == Phase::written_off) {
        version.came_back();
    } else if (error || job->has_ended_) {
        retire(*job, error ? &*error : nullptr);
    } else {
        move(*job, Phase::ready);  // the worker ended before it got the job, which waits for the next one
    }
}

void Scheduler::give_up(Job& job, const Error& error) noexcept {
    Lock lock(mutex_);
    if (job.has_ended_) return;
    if (job.phase_ == Phase::ready) {
        retire(job, &error);
        dispatch(lock);
    } else if (job.phase_ == Phase::sent || job.phase_ == Phase::answered || job.phase_ == Phase::judging) {
        const std::shared_ptr<Connection> connection = job.phase_ == Phase::sent ? job.connection_ : nullptr;
        // First, so that the host's next frame is not behind a job that could have left the engine.
        lock.unlock();
        if (connection) connection->withdraw(job.run_, error);
        lock.lock();
        end(job, &error);
    } else {
        job.given_up_ = error;
        changed_.notify_all();
    }
}

void Scheduler::answered(Job& job, bool is_heavy) noexcept {
    Lock lock(mutex_);
    if (job.phase_ == Phase::written_off) {
        job.product_.version->came_back();
        return job.let_go();
    }
    if (!job.has_ended_) longest_silence_ = std::max(longest_silence_, job.silence_);
    move(job, Phase::answered);
    if (!is_heavy && !judging_apart_) {
        judge(job, lock);
    } else if (!std::exchange(judging_apart_, true)) {
        try {
            os::start_thread("sconce-judge", [self = shared_from_this()] {
                Lock own(self->mutex_);
                self->judge_answered(own);
            });
        } catch (...) {
            judge_answered(lock);
        }
    }
    dispatch(lock);
}

void Scheduler::judge(Job& job, Lock& lock) noexcept {
    if (job.has_ended_) return retire(job, nullptr);
    move(job, Phase::judging);
    lock.unlock();
    const std::optional<Error> error = job.conclude();
    lock.lock();
    retire(job, error ? &*error : nullptr, true);
}

void Scheduler::judge_answered(Lock& lock) noexcept {
    while (const std::shared_ptr<Job> job = oldest(Phase::answered)) {
        judge(*job, lock);
        dispatch(lock);
    }
    judging_apart_ = false;
}

void Scheduler::callback_returned(std::uint64_t bytes) noexcept {
    const Lock lock(mutex_);
    --callbacks_;
    ++returned_callbacks_;
    undelivered_ -= bytes > 0 ? 1 : 0;
    undelivered_bytes_ -= bytes;
    callback_silence_ = {};
    changed_.notify_all();
}

void Scheduler::move(Job& job, Phase phase) noexcept {
    const Phase last = std::exchange(job.phase_, phase);
    if (last == Phase::blocked) std::erase(blocked_, &job);
    if (last == Phase::ready) ready_bytes_ -= job.staged_bytes_;
    if (phase == Phase::ready) ready_bytes_ += job.staged_bytes_;
    if (last == Phase::sent) --sent_;
    if (phase == Phase::sent) ++sent_;

    if (phase == Phase::sent) {
        running_.splice(running_.end(), waiting_, job.place_);
    } else if (phase == Phase::ready && last == Phase::sent) {
        const auto is_later = [&](const std::shared_ptr<Job>& other) { return other->number_ > job.number_; };
        waiting_.splice(std::find_if(waiting_.begin(), waiting_.end(), is_later), running_, job.place_);
    } else if (phase == Phase::written_off || phase == Phase::gone) {
        for (Job* other : blocked_) other->ahead_ -= other->number_ > job.number_ ? 1 : 0;
        job.connection_.reset();
        (last < Phase::sent ? waiting_ : running_).erase(job.place_);
    }
    changed_.notify_all();
}

void Scheduler::end(Job& job, const Error* error, bool concluded) noexcept {
    if (std::exchange(job.has_ended_, true)) return;
    job.was_cancelled_ = error != nullptr && error->status() == SCONCE_ERROR_CANCELLED;
    changed_.notify_all();
    if (job.expiry_) immortal<Timer>().remove(*job.expiry_);
    const Job::Delivery delivery = job.end(error, concluded);
    counts_.ended(error != nullptr ? error->status() : SCONCE_OK, delivery.total_ms);
    if (!job.has_callback_) return;
    ++callbacks_;
    undelivered_ += delivery.bytes > 0 ? 1 : 0;
    undelivered_bytes_ += delivery.bytes;
}

/// The caller keeps the job alive.
void Scheduler::retire(Job& job, const Error* error, bool concluded) noexcept {
    // First, so that the woken caller's next frame finds its buffers free.
    job.let_go();
    end(job, error, concluded);
    move(job, Phase::gone);
}

sconce_statistics Scheduler::statistics() {
    const Lock lock(mutex_);
    return counts_.statistics();
}

}  // namespace sconce
