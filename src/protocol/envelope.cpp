#include "protocol/envelope.hpp"

#include "protocol/wire.hpp"

namespace sconce {
namespace {

constexpr std::size_t bytes_of_a_cut_body = 12;  // few enough to fit inside a std::string
constexpr std::uint64_t longest_body = 1'000'000'000;

}  // namespace

std::array<char, 24> Envelope::header() const {
    struct Fields {
        Type type;
        sconce_status status;
        std::uint64_t serial, length;
    };
    return std::bit_cast<std::array<char, 24>>(Fields{type, status, serial, body.size()});
}

std::string Envelope::sealed() const {
    if (body.size() > longest_body) {
        fail(SCONCE_ERROR_OUT_OF_MEMORY, "a message of ", size_text(body.size()), " is above the limit of ",
             size_text(longest_body));
    }
    const auto start = header();
    std::string bytes;
    bytes.reserve(start.size() + body.size());
    bytes.append(start.data(), start.size()).append(body);
    return bytes;
}

Envelope Envelope::reply(const std::function<std::string()>& answer) const {
    try {
        return {Type::reply, SCONCE_OK, serial, answer()};
    } catch (...) {
        const Error error = current_error();
        return {Type::reply, error.status(), serial, error.what()};
    }
}

std::string_view EnvelopeReader::take(std::uint64_t count) {
    if (unread_.empty()) unread_ = {buffer_.data(), read_(buffer_.data(), buffer_.size())};
    const std::string_view part = unread_.substr(0, static_cast<std::size_t>(count));
    unread_.remove_prefix(part.size());
    return part;
}

std::optional<Envelope> EnvelopeReader::next() {
    Envelope envelope;
    auto header = envelope.header();
    for (std::size_t filled = 0; filled < header.size();) {
        const std::string_view part = take(header.size() - filled);
        if (part.empty()) return std::nullopt;
        filled += part.copy(header.data() + filled, part.size());
    }
    std::uint64_t length = 0;
    wire::Reader{{header.data(), header.size()}}(envelope.type, envelope.status, envelope.serial, length);
    if (envelope.type > Envelope::Type::reply || length > longest_body)
        fail(SCONCE_ERROR_INTERNAL, "a message has a damaged header");
    while (length > 0) {
        const std::string_view part = take(length);
        if (part.empty()) return std::nullopt;
        length -= part.size();
        try {
            if (!envelope.is_cut) envelope.body += part;
        } catch (const std::bad_alloc&) {
            std::string start = envelope.body.substr(0, bytes_of_a_cut_body);
            start += part.substr(0, bytes_of_a_cut_body - start.size());
            envelope.body.swap(start);
            envelope.is_cut = true;
        }
    }
    return envelope;
}

}  // namespace sconce
