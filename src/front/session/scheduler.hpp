#pragma once

#include <condition_variable>

#include "session/counts.hpp"
#include "session/job.hpp"

namespace sconce {

/// The one place where a model's requests wait. It owns their order, deadlines and bounds, the product that each is
/// judged by, and the watchdog. The engine gets only as many as keep its lanes busy.
///
/// Once a job is accepted nothing here needs memory, so every job ends even when that has run out.
class Scheduler : public std::enable_shared_from_this<Scheduler> {
public:
    explicit Scheduler(WhenFull when_full) : when_full_(when_full) {}

    /// Starts the watchdog.
    void start();

    /// Sends the jobs that can go, now that a version's route has changed.
    void rerouted() noexcept;

    /// For the calls that begin from now on. Those that have begun keep theirs, and run first. Returns the product that
    /// was in force. Fails once the scheduler is closed.
    Product change(Product product);
    Product product();

    /// Returns when no job belongs to that version any more.
    void wait_until_unused(const ModelVersion& version) noexcept;

    /// Gives the job the product in force, waits for a place, and has `stage` fill in its message.
    /// If this fails the job has ended, without a callback.
    void submit(const std::shared_ptr<Job>& job, const std::function<void()>& stage);

    /// Ends the job with that error at once, unless it has ended.
    void give_up(Job& job, const Error& error) noexcept;

    /// The engine has let go of the job. One that `is_heavy` to judge goes to a thread of this model's own, because
    /// the calling thread serves other models too.
    void answered(Job& job, bool is_heavy) noexcept;
    void progressed(Job& job) noexcept;
    void callback_returned(std::uint64_t bytes) noexcept;

    struct Drained {
        std::vector<std::uint64_t> cancelled_tags;
        bool callbacks_returned = true;
    };

    /// Waits for the jobs that have begun, and cancels those that remain after the timeout.
    Drained drain(std::uint64_t timeout_us, bool waits_for_callbacks);

    /// Cancels the jobs that wait. Returns when the others have ended, or have stalled and are cancelled too.
    void close() noexcept;
    void wait_for_callbacks() noexcept;

    /// Only what is about requests is filled in.
    sconce_statistics statistics();
    sconce_health health();

private:
    using Jobs = std::list<std::shared_ptr<Job>>;
    using Lock = std::unique_lock<std::mutex>;
    using Phase = Job::Phase;

    void wait_for_place(Job& job, Lock& lock);
    bool has_place(const Job& job) const;
    bool can_call_back(const Job& job) const;
    void accept(const std::shared_ptr<Job>& job);

    const ModelVersion* serving() const;
    std::shared_ptr<Job> first_ready(const ModelVersion* version) const;
    std::shared_ptr<Job> oldest(Phase phase) const;
    std::size_t window(const ModelVersion& version) const;
    void dispatch(Lock& lock) noexcept;
    void send(const std::shared_ptr<Job>& job, const std::shared_ptr<Connection>& connection, Lock& lock) noexcept;
    void judge(Job& job, Lock& lock) noexcept;
    void judge_answered(Lock& lock) noexcept;

    /// Every change of phase goes through here, which keeps the two lists and the sums right.
    void move(Job& job, Phase phase) noexcept;
    void end(Job& job, const Error* error, bool concluded = false) noexcept;
    void retire(Job& job, const Error* error, bool concluded = false) noexcept;

    // In watchdog.cpp.
    bool is_stalled() const;
    void watch() noexcept;
    void withdraw_sent(Lock& lock) noexcept;
    void write_off_sent(const Error& error) noexcept;

    WhenFull when_full_;

    std::mutex mutex_;
    std::condition_variable changed_;
    Product product_;
    RequestCounts counts_;
    bool closed_ = false, dispatching_ = false, judging_apart_ = false;

    Jobs waiting_, running_;  ///< Before and after they are sent. Those that wait are in the order of their calls.
    std::vector<Job*> blocked_;
    std::size_t sent_ = 0;
    std::uint64_t ready_bytes_ = 0;

    /// The callbacks that have not returned, and those of them that hold a result.
    std::size_t callbacks_ = 0, undelivered_ = 0;
    std::uint64_t undelivered_bytes_ = 0, returned_callbacks_ = 0;

    Clock::time_point watched_ = Clock::now();
    Milliseconds longest_silence_{}, callback_silence_{};
};

}  // namespace sconce
