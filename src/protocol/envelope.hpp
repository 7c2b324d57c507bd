// Messages as they pass between a host and its worker, on one stream of bytes in each direction.
#pragma once

#include <sconce/sconce.h>

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace sconce {

struct Envelope {
    enum class Type : std::uint32_t { post, call, reply };

    Type type = Type::post;
    sconce_status status = SCONCE_OK;  ///< Of a reply.
    std::uint64_t serial = 0;          ///< Of a call, and of its reply.
    std::string body;                  ///< A message, its reply, or the text of an error.

    /// There was no memory for the body. It holds only its first bytes: a message's kind, and the request's id.
    bool is_cut = false;

    /// What goes before the body. It takes no memory.
    std::array<char, 24> header() const;

    /// Fails if the body is too long.
    std::string sealed() const;

    /// The reply to a call: what `answer` returns, or the error that it throws.
    Envelope reply(const std::function<std::string()>& answer) const;
};

class EnvelopeReader {
public:
    /// Waits for some bytes, and returns how many. Zero is the end of the stream.
    using Read = std::function<std::size_t(char* target, std::size_t capacity)>;

    explicit EnvelopeReader(Read read) : read_(std::move(read)) {}

    /// Empty at the end of the stream, even inside an envelope. Fails for a header that no writer makes. A length is
    /// not trusted: memory grows only as bytes arrive.
    std::optional<Envelope> next();

private:
    /// At most `count` bytes, and none at the end of the stream.
    std::string_view take(std::uint64_t count);

    Read read_;
    std::string buffer_ = std::string(1 << 16, '\0');
    std::string_view unread_;
};

}  // namespace sconce
