#include "transport/connection.hpp"

#include <algorithm>

#include "log/log.hpp"

namespace sconce {

bool Connection::add_in_flight(InFlight in_flight) {
    for (const Slice& slice : in_flight.operation->slices()) slice.buffer->attach_once(shared_from_this());
    const std::lock_guard lock(mutex_);
    if (ended_) return false;
    const std::uint64_t id = in_flight.operation->id();
    in_flight_.emplace(id, std::move(in_flight));
    return true;
}

bool Connection::remove_in_flight(std::uint64_t operation) {
    decltype(in_flight_)::node_type destroyed_after_the_lock;
    const std::lock_guard lock(mutex_);
    destroyed_after_the_lock = in_flight_.extract(operation);
    return !destroyed_after_the_lock.empty();
}

std::shared_ptr<Operation> Connection::find(std::uint64_t operation, bool to_lease) {
    const std::lock_guard lock(mutex_);
    const auto entry = in_flight_.find(operation);
    if (entry == in_flight_.end())
        fail(SCONCE_ERROR_INTERNAL, "the engine names request ", operation, ", which it does not have");
    if (to_lease && entry->second.leases_left-- <= 0)
        fail(SCONCE_ERROR_OUT_OF_MEMORY, "a request has asked for too many buffers");
    return entry->second.operation;
}

std::string Connection::call_with(std::string bytes, const std::shared_ptr<Operation>& operation, Timeout timeout) {
    // If the engine has ended, the exchange says why.
    const bool is_added = operation && add_in_flight({operation});
    const std::shared_ptr<void> until_the_reply(nullptr, [&](void* /*nothing*/) {
        if (is_added) remove_in_flight(operation->id());
    });
    return exchange(std::move(bytes), timeout);
}

bool Connection::run(const std::shared_ptr<Operation>& operation, const message::Run& message) {
    std::string bytes = pack(message);
    const auto frames = std::max<std::int64_t>(std::ssize(message.frames), 1);
    if (!add_in_flight({operation, true, leases_for_a_frame * frames})) return false;
    try {
        tell(std::move(bytes));
    } catch (...) {
        if (remove_in_flight(operation->id())) throw;
    }
    return true;
}

void Connection::withdraw(const message::Run& request, const Error& error) noexcept try {
    post(message::Withdraw{{}, request.model, request.operation, error.status(), error.what()});
} catch (const std::bad_alloc&) {
    // Then it runs, and its answer is discarded.
}

bool Connection::has_ended() {
    const std::lock_guard lock(mutex_);
    return ended_;
}

void Connection::take_no_more() {
    const std::lock_guard lock(mutex_);
    ended_ = true;
}

Span Connection::handle(const message::Lease& lease) {
    if (lease.purpose > Purpose::scratch) fail(SCONCE_ERROR_INTERNAL, "the engine asks for memory of an unknown kind");
    const Slice slice = find(lease.operation, true)->lease(lease.size, lease.purpose);
    if (slice.buffer) slice.buffer->attach_once(shared_from_this());
    return slice.span;
}

message::Nothing Connection::handle(message::Finished finished) {
    const std::shared_ptr<Operation> operation = find(finished.operation, false);
    check_status(finished.status);
    note(finished.status, finished.error);
    operation->finished(std::move(finished));  // if this fails, it is still to be finished
    remove_in_flight(operation->id());
    return {};
}

void Connection::finish_unread(std::uint64_t operation, const Error& error) {
    find(operation, false)->failed(error);
    remove_in_flight(operation);
}

message::Nothing Connection::handle(const message::Progress& progress) {
    if (progress.operation == 0) ++signs_of_life_;
    if (progress.operation != 0) find(progress.operation, false)->progressed();
    return {};
}

message::Nothing Connection::handle(const message::Log& line) {
    log::write(std::clamp<std::int32_t>(line.level, SCONCE_LOG_DEBUG, SCONCE_LOG_ERROR), line.text);
    return {};
}

void Connection::finish_all(const Error& error) noexcept {
    decltype(in_flight_) all;
    {
        const std::lock_guard lock(mutex_);
        all.swap(in_flight_);
    }
    for (const auto& [id, in_flight] : all) {
        if (in_flight.is_request) in_flight.operation->failed(error);
    }
}

}  // namespace sconce
