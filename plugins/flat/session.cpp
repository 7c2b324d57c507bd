#include "session.hpp"

#include <map>

#include "base/immortal.hpp"

namespace sconce::flat::sessions {
namespace {

struct SessionTable {
    std::mutex mutex;
    std::map<std::int32_t, std::shared_ptr<Session>> open;
    std::int32_t last = 0;
    Slot<std::string> message;
};

/// Never destroyed: a host may exit with handles open and frames in flight.
SessionTable& table() { return immortal<SessionTable>(); }

std::shared_ptr<Session> find(std::int32_t handle) {
    const std::lock_guard lock(table().mutex);
    const auto found = table().open.find(handle);
    return found == table().open.end() ? nullptr : found->second;
}

[[noreturn]] void refuse(std::int32_t handle) {
    fail(SCONCE_ERROR_HANDLE, handle, " is not an open handle. Get one from sconce_flat_open");
}

}  // namespace

std::int32_t add(Shared<sconce_model> model, FrameFacts facts) {
    const auto session = std::make_shared<Session>(std::move(model));
    session->facts.set(std::move(facts));
    const std::lock_guard lock(table().mutex);
    if (table().last == INT32_MAX) fail(SCONCE_ERROR_HANDLE, "every handle has been used. Restart the host");
    table().open.emplace(++table().last, session);
    return table().last;
}

std::shared_ptr<Session> get(std::int32_t handle) {
    if (std::shared_ptr<Session> session = find(handle)) return session;
    refuse(handle);
}

void remove(std::int32_t handle) {
    const std::shared_ptr<Session> closed_after_the_lock = get(handle);
    const std::lock_guard lock(table().mutex);
    if (table().open.erase(handle) == 0) refuse(handle);
}

void clear() {
    decltype(SessionTable::open) closed_after_the_lock;
    const std::lock_guard lock(table().mutex);
    table().open.swap(closed_after_the_lock);
}

std::string message(std::int32_t handle) {
    const std::shared_ptr<Session> session = find(handle);
    return (session ? session->message : table().message).get();
}

sconce_status record_failure(Session* session) noexcept try {
    const Error error = current_error();
    (session != nullptr ? session->message : table().message).set(error.what());
    return error.status();
} catch (const std::bad_alloc&) {
    return SCONCE_ERROR_OUT_OF_MEMORY;
}

}  // namespace sconce::flat::sessions
