#include "session.hpp"

#include <map>

namespace sconce::flat::sessions {
namespace {

struct Table {
    std::mutex mutex;
    std::map<std::int32_t, std::shared_ptr<Session>> open;
    std::int32_t last = 0;
    Slot<std::string> message;
};

/// Never destroyed: a host may exit with handles open and frames in flight.
Table& table() {
    static auto* const only = new Table;
    return *only;
}

std::shared_ptr<Session> find(std::int32_t handle) {
    const std::lock_guard lock(table().mutex);
    const auto found = table().open.find(handle);
    return found == table().open.end() ? nullptr : found->second;
}

Failure not_open(std::int32_t handle) {
    return {SCONCE_ERROR_HANDLE, std::to_string(handle) + " is not an open handle. Get one from sconce_flat_open"};
}

sconce_status keep(Session* session, sconce_status status, const char* text) noexcept {
    try {
        (session != nullptr ? session->message : table().message).set(text);
        return status;
    } catch (const std::bad_alloc&) {
        return SCONCE_ERROR_OUT_OF_MEMORY;
    }
}

}  // namespace

std::int32_t add(Shared<sconce_model> model, std::uint32_t significant_bits) {
    const auto session = std::make_shared<Session>(std::move(model));
    session->significant_bits = significant_bits;
    const std::lock_guard lock(table().mutex);
    if (table().last == INT32_MAX) throw Failure(SCONCE_ERROR_HANDLE, "every handle has been used. Restart the host");
    table().open.emplace(++table().last, session);
    return table().last;
}

std::shared_ptr<Session> get(std::int32_t handle) {
    if (std::shared_ptr<Session> session = find(handle)) return session;
    throw not_open(handle);
}

void remove(std::int32_t handle) {
    const std::shared_ptr<Session> closed_after_the_lock = get(handle);
    const std::lock_guard lock(table().mutex);
    if (table().open.erase(handle) == 0) throw not_open(handle);
}

void clear() {
    decltype(Table::open) closed_after_the_lock;
    const std::lock_guard lock(table().mutex);
    table().open.swap(closed_after_the_lock);
}

std::string message(std::int32_t handle) {
    const std::shared_ptr<Session> session = find(handle);
    return (session ? session->message : table().message).get();
}

sconce_status record_failure(Session* session) noexcept {
    try {
        throw;
    } catch (const Failure& failure) {
        return keep(session, failure.status, failure.what());
    } catch (const std::bad_alloc&) {
        return keep(session, SCONCE_ERROR_OUT_OF_MEMORY, "the host's process is out of memory");
    } catch (const std::exception& error) {
        return keep(session, SCONCE_ERROR_INTERNAL, error.what());
    }
}

}  // namespace sconce::flat::sessions
