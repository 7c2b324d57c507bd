#pragma once

#include <atomic>
#include <condition_variable>

#include "os/child.hpp"
#include "protocol/envelope.hpp"
#include "transport/connection.hpp"
#include "transport/timer.hpp"

namespace sconce {

/// One worker process. Whatever it does or sends, the worst outcome is that it is ended, and its operations with it.
class WorkerConnection final : public Connection {
public:
    explicit WorkerConnection(std::unique_ptr<os::Child> child) : child_(std::move(child)) {}

    /// Serves the worker until it ends. Then it calls `ended`, and fails all that the worker had in hand.
    void listen(const std::function<void(const Error&)>& ended) noexcept;

    bool stop(const Error& cause) noexcept override;

    std::uint32_t process_id() const { return child_->id(); }
    bool has_served() const { return served_; }

private:
    std::string exchange(std::string bytes, Timeout timeout) override;
    void tell(std::string bytes) override;
    void attach(std::uint64_t buffer, const os::Mapping& mapping) override;
    void note(sconce_status status, std::string& error) override;

    void write(const Envelope& envelope, std::optional<std::uint64_t> granted = {});
    void write(std::string_view bytes, std::optional<std::uint64_t> granted = {});
    void receive(Envelope envelope);
    void receive_request(const Envelope& envelope);
    Error reap() noexcept;

    std::unique_ptr<os::Child> child_;
    std::atomic<bool> served_{false};
    std::mutex writing_;

    std::mutex state_;
    std::condition_variable changed_;
    std::uint64_t last_serial_ = 0;
    std::map<std::uint64_t, std::optional<Envelope>> replies_;
    std::optional<Error> cause_;
    bool gone_ = false;  ///< The process has ended, and `cause_` is set.
};

}  // namespace sconce
