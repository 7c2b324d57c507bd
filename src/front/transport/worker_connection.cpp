#include "transport/worker_connection.hpp"

#include <utility>

#include "base/make_error.hpp"

namespace sconce {

void WorkerConnection::listen(const std::function<void(const Error&)>& ended) noexcept {
    try {
        EnvelopeReader reader([this](char* target, std::size_t capacity) { return child_->read(target, capacity); });
        while (std::optional<Envelope> envelope = reader.next()) receive(std::move(*envelope));
    } catch (const std::bad_alloc&) {
        stop(out_of_memory());
    } catch (...) {
        stop(make_error(SCONCE_ERROR_WORKER_CRASHED,
                        "the worker was ended for a message that made no sense: ", current_error().what()));
    }
    take_no_more();
    const Error death = reap();
    std::unique_lock lock(state_);
    if (!cause_) cause_ = death;
    const Error cause = *cause_;
    lock.unlock();
    ended(cause);
    lock.lock();
    gone_ = true;
    changed_.notify_all();
    lock.unlock();
    finish_all(cause);
}

Error WorkerConnection::reap() noexcept try {
    child_->kill();
    const os::Child::ExitStatus status = child_->wait();
    return {status.killed ? SCONCE_ERROR_WORKER_KILLED : SCONCE_ERROR_WORKER_CRASHED,
            cat(status.killed ? "the worker was killed (" : "the worker crashed (", status.how, ')')};
} catch (...) {
    return current_error();
}

/// If the host has no memory for it, only the operation that it belongs to fails.
void WorkerConnection::receive_request(const Envelope& envelope) {
    const message::Kind kind = kind_of(envelope.body);
    const bool is_call = envelope.type == Envelope::Type::call;
    if (is_call != (kind == message::Kind::lease)) fail(SCONCE_ERROR_INTERNAL, "only a lease is a call");
    try {
        if (envelope.is_cut) throw std::bad_alloc();
        if (is_call) return write(envelope.reply([&] { return serve(envelope.body); }));
        serve(envelope.body);
    } catch (const std::bad_alloc&) {
        if (is_call) {
            const auto refusal = Envelope{Envelope::Type::reply, SCONCE_ERROR_OUT_OF_MEMORY, envelope.serial}.header();
            write(std::string_view(refusal.data(), refusal.size()));
        } else if (kind == message::Kind::finished) {
            wire::Reader reader(envelope.body);
            reader.read<message::Kind>();
            finish_unread(reader.read<std::uint64_t>(), out_of_memory());
        }
    }
}

void WorkerConnection::receive(Envelope envelope) {
    if (envelope.type != Envelope::Type::reply) return receive_request(envelope);
    check_status(envelope.status);
    if (envelope.status == SCONCE_ERROR_DEVICE_LOST) note(envelope.status, envelope.body);
    const std::lock_guard lock(state_);
    const auto waiting = replies_.find(envelope.serial);
    if (waiting == replies_.end()) return;  // its caller has given up
    waiting->second = std::move(envelope);
    changed_.notify_all();
}

bool WorkerConnection::stop(const Error& cause) noexcept {
    take_no_more();
    {
        const std::lock_guard lock(state_);
        if (!cause_) cause_ = cause;
    }
    child_->kill();
    return true;
}

void WorkerConnection::note(sconce_status status, std::string& error) {
    if (status == SCONCE_OK) served_ = true;
    if (status == SCONCE_ERROR_DEVICE_LOST) stop(make_error(status, error));
}

void WorkerConnection::write(const Envelope& envelope, std::optional<std::uint64_t> granted) {
    write(envelope.sealed(), granted);
}

void WorkerConnection::write(std::string_view bytes, std::optional<std::uint64_t> granted) {
    const std::lock_guard lock(writing_);
    if (!child_->write(bytes, granted))
        stop(make_error(SCONCE_ERROR_WORKER_HUNG, "the worker was ended, because it took no more messages"));
}

void WorkerConnection::tell(std::string bytes) {
    write(Envelope{Envelope::Type::post, SCONCE_OK, 0, std::move(bytes)});
}

void WorkerConnection::attach(std::uint64_t buffer, const os::Mapping& mapping) {
    const std::uint64_t granted = child_->grant(mapping);
    write(Envelope{Envelope::Type::post, SCONCE_OK, 0,
                   pack(message::Share{{}, buffer, granted, mapping.offset(), mapping.size()})},
          granted);
}

std::string WorkerConnection::exchange(std::string bytes, Timeout timeout) {
    std::unique_lock lock(state_);
    const auto entry = replies_.try_emplace(++last_serial_).first;
    const std::shared_ptr<void> until_it_returns(nullptr, [&](void* /*nothing*/) {
        if (!lock) lock.lock();
        replies_.erase(entry);
    });
    lock.unlock();
    write(Envelope{Envelope::Type::call, SCONCE_OK, entry->first, std::move(bytes)});
    lock.lock();

    const auto is_over = [&] { return gone_ || entry->second.has_value(); };
    Clock::time_point last = Clock::now();
    std::uint64_t signs = signs_of_life();
    for (Milliseconds spent{}; !changed_.wait_for(lock, tick, is_over);) {
        spent += time_awake_since(last);
        if (const std::uint64_t now = signs_of_life(); std::exchange(signs, now) != now && timeout.fatal) spent = {};
        if (spent < timeout.limit) continue;
        const double seconds = static_cast<double>(timeout.limit.count()) / 1000;
        if (!timeout.fatal) fail(SCONCE_ERROR_TIMEOUT, "the worker is busy: it gave no answer in ", seconds, " s");
        lock.unlock();
        stop(
            make_error(SCONCE_ERROR_WORKER_HUNG, "the worker was ended, because it gave no answer in ", seconds, " s"));
        lock.lock();
    }
    if (!entry->second) throw Error(cause_.value());
    if (entry->second->is_cut) throw std::bad_alloc();
    if (entry->second->status != SCONCE_OK) throw Error(entry->second->status, entry->second->body);
    return std::move(entry->second->body);
}

}  // namespace sconce
