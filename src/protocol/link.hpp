// The C interface between the front library and the engine: one function in each direction, which takes a message.
#pragma once

#include <sconce/sconce.h>

#include "base/error.hpp"
#include "protocol/messages.hpp"
#include "protocol/wire.hpp"

extern "C" {

/// Gets the reply, or the error's text, in memory that stays with the one who answers.
using SconceReply = void(SCONCE_CALL*)(void* context, const char* bytes, std::uint64_t size);
using SconcePort = sconce_status(SCONCE_CALL*)(const char* bytes, std::uint64_t size, SconceReply reply, void* context);

/// The engine's only export. Returns null unless `version` is its own.
using SconceEngineConnect = SconcePort(SCONCE_CALL*)(std::uint32_t version, SconcePort front);
}

namespace sconce {

constexpr std::uint32_t link_version = 7;
constexpr const char* link_entry = "sconce_engine_connect";

/// Sends a message's bytes, and returns those of its reply or throws its error.
inline std::string send_bytes(SconcePort port, std::string_view bytes) {
    std::optional<std::string> reply;
    const SconceReply keep = [](void* context, const char* data, std::uint64_t size) {
        try {
            static_cast<std::optional<std::string>*>(context)->emplace(data, static_cast<std::size_t>(size));
        } catch (const std::bad_alloc&) {
            // It stays empty.
        }
    };
    const sconce_status status = port(bytes.data(), bytes.size(), keep, &reply);
    if (!reply) throw std::bad_alloc();
    if (status != SCONCE_OK) throw Error(status, *reply);
    return std::move(*reply);
}

template <class M>
std::string pack(const M& message) {
    return wire::pack(M::kind, message);
}

template <class M>
typename M::Reply send(SconcePort port, const M& request) {
    const std::string reply = send_bytes(port, pack(request));
    return wire::Reader(reply).read<typename M::Reply>();
}

inline message::Kind kind_of(std::string_view bytes) { return wire::Reader(bytes).read<message::Kind>(); }

/// Gives a message, which must be one of `Ms`, to `receiver.handle`, and returns the bytes of its reply.
template <class... Ms>
std::string dispatch(auto& receiver, std::string_view bytes) {
    wire::Reader reader(bytes);
    const auto kind = reader.read<message::Kind>();
    std::string answer;
    if (!((kind == Ms::kind && (answer = wire::pack(receiver.handle(reader.read<Ms>())), true)) || ...)) {
        fail(SCONCE_ERROR_INTERNAL, "unknown message ", static_cast<std::uint32_t>(kind));
    }
    return answer;
}

/// A port that gives each message to `serve`, and turns exceptions into a status.
template <std::string (*serve)(std::string_view)>
sconce_status SCONCE_CALL port(const char* bytes, std::uint64_t size, SconceReply reply, void* context) noexcept {
    try {
        const std::string answer = serve({bytes, static_cast<std::size_t>(size)});
        reply(context, answer.data(), answer.size());
        return SCONCE_OK;
    } catch (...) {
        const Error error = current_error();
        reply(context, error.what(), std::strlen(error.what()));
        return error.status();
    }
}

}  // namespace sconce
