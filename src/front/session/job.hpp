#pragma once

#include <list>

#include "rules/rules.hpp"
#include "session/model_version.hpp"
#include "transport/timer.hpp"

namespace sconce {

/// What a frame is judged by. The two change together.
struct Product {
    std::shared_ptr<ModelVersion> version;
    std::shared_ptr<const rules::Rules> rules;  ///< Null if there are none.
};

inline Error deadline_passed() noexcept { return make_error(SCONCE_ERROR_EXPIRED, "the deadline passed"); }

/// A request as the scheduler sees it.
class Job : public Operation {
public:
    using Operation::Operation;

    /// Set when the scheduler first sees the job, and never changed.
    const Product& product() const { return product_; }

protected:
    /// What the host is given.
    struct Delivery {
        double total_ms = 0;
        std::uint64_t bytes = 0;  ///< Of its results, so zero for an error.
    };

    /// Judges the engine's answer, with no lock held. Returns the error, if it is one.
    virtual std::optional<Error> conclude() noexcept = 0;

    /// The engine no longer touches its buffers.
    virtual void let_go() noexcept = 0;

    /// Ends it for the host. Called exactly once, under the scheduler's lock. `error` is null for a result.
    /// `concluded` says that conclude() has decided this.
    virtual Delivery end(const Error* error, bool concluded) noexcept = 0;

    // Its terms, which are set before it is submitted.
    std::vector<std::uint64_t> tags_;
    Clock::time_point started_ = Clock::now();
    std::optional<Clock::time_point> deadline_;
    bool may_use_backlog_ = false;
    bool has_callback_ = false;  ///< The scheduler clears it if the call itself fails.
    bool is_from_callback_ = false;
    message::Run run_;

private:
    friend class Scheduler;

    enum class Phase {
        blocked,      ///< Its caller waits for a place.
        staging,      ///< Its caller copies the pixels.
        ready,        ///< It waits for the engine.
        sent,         ///< The engine has it.
        answered,     ///< It waits to be judged.
        judging,      ///< It is being judged.
        written_off,  ///< The engine has it, and no one waits for that any more.
        gone
    };

    Product product_;
    Phase phase_ = Phase::gone;
    std::list<std::shared_ptr<Job>>::iterator place_;
    std::uint64_t number_ = 0;  ///< In the order of the calls.
    std::size_t ahead_ = 0;     ///< While it is blocked: how many earlier jobs are still there.
    std::uint64_t staged_bytes_ = 0;
    std::optional<Timer::Key> expiry_;
    std::optional<Error> given_up_;  ///< Before its call has returned.
    bool has_ended_ = false, was_cancelled_ = false;

    std::shared_ptr<Connection> connection_;
    Milliseconds silence_{};  ///< For how long it has been the oldest in the engine with no sign of progress.
};

}  // namespace sconce
