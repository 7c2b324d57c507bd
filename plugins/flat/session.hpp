// What a flat handle stands for, and the one place where a failure becomes a status.
#pragma once

#include <atomic>
#include <mutex>

#include "front.hpp"

namespace sconce::flat {

/// A value that any thread may read or replace.
template <class T>
class Slot {
public:
    T get() const {
        const std::lock_guard lock(mutex_);
        return value_;
    }

    /// The old value is destroyed after the lock is given up.
    void set(T value) {
        const std::lock_guard lock(mutex_);
        value_.swap(value);
    }

private:
    mutable std::mutex mutex_;
    T value_;
};

struct Session {
    explicit Session(Shared<sconce_model> opened) : model(std::move(opened)) {}

    const Shared<sconce_model> model;
    Slot<Shared<sconce_web>> web;
    Slot<Shared<sconce_result>> result;
    Slot<std::string> message;
    std::atomic<std::uint32_t> significant_bits{0};
};

namespace sessions {

/// Numbers start at 1, and a closed one is not given out again.
std::int32_t add(Shared<sconce_model> model, std::uint32_t significant_bits = 0);
std::shared_ptr<Session> get(std::int32_t handle);
void remove(std::int32_t handle);
void clear();

/// For a number that is no open handle, that of the calls that had none.
std::string message(std::int32_t handle);

/// Keeps the message of the exception in flight, and returns its status.
sconce_status record_failure(Session* session) noexcept;

}  // namespace sessions

template <class Work>
std::int32_t guarded(const Work& work, Session* session = nullptr) noexcept {
    try {
        work();
        return SCONCE_OK;
    } catch (...) {
        return sessions::record_failure(session);
    }
}

template <class Work>
std::int32_t with_session(std::int32_t handle, const Work& work) noexcept {
    std::shared_ptr<Session> session;
    const std::int32_t status = guarded([&] { session = sessions::get(handle); });
    return session ? guarded([&] { work(*session); }, session.get()) : status;
}

}  // namespace sconce::flat
