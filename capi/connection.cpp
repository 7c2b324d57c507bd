#include "connection.hpp"

#include <algorithm>

#include "log.hpp"

namespace sconce {

bool Connection::enrol(Operation operation) {
    for (const Slice& slice : operation.ticket->slices()) reach(*slice.buffer);
    const std::lock_guard lock(mutex_);
    if (ended_) return false;
    const std::uint64_t id = operation.ticket->id();
    operations_.emplace(id, std::move(operation));
    return true;
}

bool Connection::strike_off(std::uint64_t ticket) {
    decltype(operations_)::node_type destroyed_after_the_lock;
    const std::lock_guard lock(mutex_);
    destroyed_after_the_lock = operations_.extract(ticket);
    return !destroyed_after_the_lock.empty();
}

std::shared_ptr<Ticket> Connection::find(std::uint64_t ticket, bool to_lease) {
    const std::lock_guard lock(mutex_);
    const auto entry = operations_.find(ticket);
    if (entry == operations_.end())
        fail(SCONCE_ERROR_INTERNAL, "the engine names request ", ticket, ", which it does not have");
    if (to_lease && entry->second.leases_left-- <= 0)
        fail(SCONCE_ERROR_OUT_OF_MEMORY, "a request has asked for too many buffers");
    return entry->second.ticket;
}

std::string Connection::call_with(std::string bytes, const std::shared_ptr<Ticket>& ticket, Patience patience) {
    // If the engine has ended, the exchange says why.
    const bool enrolled = ticket && enrol({ticket});
    const std::shared_ptr<void> until_the_reply(nullptr, [&](void* /*nothing*/) {
        if (enrolled) strike_off(ticket->id());
    });
    return exchange(std::move(bytes), patience);
}

bool Connection::run(const std::shared_ptr<Ticket>& ticket, const message::Run& message) {
    std::string bytes = pack(message);
    const auto frames = std::max<std::int64_t>(std::ssize(message.frames), 1);
    if (!enrol({ticket, true, leases_for_a_frame * frames})) return false;
    try {
        tell(std::move(bytes));
    } catch (...) {
        if (strike_off(ticket->id())) throw;
    }
    return true;
}

void Connection::withdraw(const message::Run& request, const Error& error) noexcept try {
    post(message::Withdraw{{}, request.model, request.ticket, error.status(), error.what()});
} catch (const std::bad_alloc&) {
    // Then it runs, and its answer is discarded.
}

void Connection::reach(Buffer& buffer) {
    buffer.attach_once(shared_from_this(), [&] { attach(buffer); });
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
    const Slice slice = find(lease.ticket, true)->lease(lease.size, lease.purpose);
    if (slice.buffer) reach(*slice.buffer);
    return slice.span;
}

message::Nothing Connection::handle(message::Finished finished) {
    const std::shared_ptr<Ticket> ticket = find(finished.ticket, false);
    check_status(finished.status);
    note(finished.status, finished.error);
    ticket->finished(std::move(finished));  // if this fails, it is still to be finished
    strike_off(ticket->id());
    return {};
}

void Connection::finish_unread(std::uint64_t ticket, const Error& error) {
    find(ticket, false)->failed(error);
    strike_off(ticket);
}

message::Nothing Connection::handle(const message::Progress& progress) {
    find(progress.ticket, false)->progressed();
    return {};
}

message::Nothing Connection::handle(const message::Log& line) {
    log::write(std::clamp<std::int32_t>(line.level, SCONCE_LOG_DEBUG, SCONCE_LOG_ERROR), line.text);
    return {};
}

void Connection::finish_all(const Error& error) noexcept {
    decltype(operations_) all;
    {
        const std::lock_guard lock(mutex_);
        all.swap(operations_);
    }
    for (const auto& [id, operation] : all) {
        if (operation.is_request) operation.ticket->failed(error);
    }
}

}  // namespace sconce
