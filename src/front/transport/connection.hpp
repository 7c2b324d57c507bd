#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>

#include "protocol/link.hpp"
#include "transport/operation.hpp"

namespace sconce {

using Milliseconds = std::chrono::milliseconds;

/// How long a call waits for a worker. In the host's process it waits for as long as it takes.
struct Timeout {
    Milliseconds limit = std::chrono::minutes(2);
    bool fatal = true;  ///< Otherwise the call gives up with SCONCE_ERROR_TIMEOUT, and the worker goes on.
};

/// One life of an engine, in this process or in a worker, and the operations that it has in hand. A buffer is attached
/// when the first of them needs it, so the next life starts with nothing to restore.
class Connection : public BufferUser, public std::enable_shared_from_this<Connection> {
public:
    /// The engine may use the buffers of `operation`, and lease more, until this returns.
    template <class M>
    typename M::Reply call(const M& message, const std::shared_ptr<Operation>& operation = nullptr,
                           Timeout timeout = {}) {
        return wire::Reader(call_with(pack(message), operation, timeout)).read<typename M::Reply>();
    }

    /// Waits for no worker, and reports no error.
    template <class M>
    void post(const M& message) noexcept {
        try {
            tell(pack(message));
        } catch (...) {
            // The engine has ended, or no longer has what the message is about.
        }
    }

    /// False if the engine has ended. Otherwise the operation finishes exactly once, unless this fails.
    bool run(const std::shared_ptr<Operation>& operation, const message::Run& message);

    /// Has the engine finish that request with the error, if it has not started it. Waits for no worker.
    void withdraw(const message::Run& request, const Error& error) noexcept;

    /// Ends the engine, unless something else already has. Returns false if it is in the host's process, and goes on.
    virtual bool stop(const Error& /*cause*/) noexcept { return false; }

    void detach(std::uint64_t buffer) noexcept override { post(message::Detach{{}, buffer}); }
    bool has_ended();

    /// Whether the engine has lost its CUDA context, and goes on without one.
    virtual bool has_lost_device() const { return false; }

    // What the engine asks of the front library. Each fails if it makes no sense.
    Span handle(const message::Lease& lease);
    message::Nothing handle(message::Finished finished);
    message::Nothing handle(const message::Progress& progress);
    static message::Nothing handle(const message::Log& line);

protected:
    virtual std::string exchange(std::string bytes, Timeout timeout) = 0;
    virtual void tell(std::string bytes) = 0;

    /// Sees each request's status before anyone else does, and may add to its text.
    virtual void note(sconce_status status, std::string& error) = 0;

    std::string serve(std::string_view bytes) {
        return dispatch<message::Lease, message::Finished, message::Progress, message::Log>(*this, bytes);
    }

    /// From now on, run() gives false.
    void take_no_more();

    /// Only once the engine touches no buffer any more.
    void finish_all(const Error& error) noexcept;

    /// For a request that the engine has finished, but whose answer cannot be read.
    void finish_unread(std::uint64_t operation, const Error& error);

    /// Rises whenever the engine says that a long call goes on.
    std::uint64_t signs_of_life() const { return signs_of_life_; }

private:
    static constexpr std::int64_t leases_for_a_frame = 160;

    struct InFlight {
        std::shared_ptr<Operation> operation;
        bool is_request = false;

        /// Far more than a sound engine takes. One gone wrong must not use up the host's address space.
        std::int64_t leases_left = leases_for_a_frame;
    };

    std::string call_with(std::string bytes, const std::shared_ptr<Operation>& operation, Timeout timeout);
    bool add_in_flight(InFlight in_flight);
    bool remove_in_flight(std::uint64_t operation);
    std::shared_ptr<Operation> find(std::uint64_t operation, bool to_lease);

    std::atomic<std::uint64_t> signs_of_life_{0};
    std::mutex mutex_;
    std::map<std::uint64_t, InFlight> in_flight_;
    bool ended_ = false;
};

}  // namespace sconce
