// What a flat handle stands for, and the one place where a failure becomes a status.
#pragma once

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
        std::swap(value_, value);
    }

    template <class Change>
    void change(const Change& apply) {
        const std::lock_guard lock(mutex_);
        apply(value_);
    }

private:
    mutable std::mutex mutex_;
    T value_;
};

/// What a handle says of each of its frames.
struct FrameFacts {
    std::uint32_t significant_bits = 0;
    double pixel_width_mm = 0, pixel_height_mm = 0;
    std::string camera;
};

struct Session {
    explicit Session(Shared<sconce_model> opened) : model(std::move(opened)) {}

    const Shared<sconce_model> model;
    Slot<Shared<sconce_web>> web;
    Slot<Shared<sconce_result>> result;
    Slot<std::string> message;
    Slot<FrameFacts> facts;
};

namespace sessions {

/// Numbers start at 1, and a closed one is not given out again.
std::int32_t add(Shared<sconce_model> model, FrameFacts facts = {});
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
