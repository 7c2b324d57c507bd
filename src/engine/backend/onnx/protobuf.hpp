// Protocol Buffers' wire format, which ONNX files are written in. Fields are read in place, so weights are not copied.
#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>

namespace sconce::onnx {

struct Malformed : std::exception {
    explicit Malformed(std::uint64_t bytes = 0) : missing(bytes) {}
    std::uint64_t missing;  ///< The bytes that a field lacks at the end. Zero if the fault is another.
};

struct Field {
    std::uint64_t number = 0;
    std::int64_t integer = 0;
    bool is_integer = false;
    std::string_view bytes;  ///< A text, a message, a packed list or a float.
    std::string_view whole;  ///< With its tag, as it can be written again.
};

inline std::uint64_t take_varint(std::string_view& rest) {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        if (rest.empty()) throw Malformed(1);
        const auto byte = static_cast<std::uint8_t>(rest.front());
        rest.remove_prefix(1);
        value |= std::uint64_t{byte & 0x7FU} << shift;
        if (byte < 0x80) return value;
    }
    throw Malformed();
}

template <class Take>
void for_each_field(std::string_view rest, const Take& take) {
    enum WireType { varint = 0, eight_bytes = 1, sized = 2, four_bytes = 5 };
    while (!rest.empty()) {
        const std::string_view start = rest;
        const std::uint64_t tag = take_varint(rest);
        const std::uint64_t type = tag & 7;
        Field field;
        field.number = tag >> 3;
        field.is_integer = type == varint;
        if (field.number == 0 || (type > sized && type != four_bytes)) throw Malformed();
        if (field.is_integer) {
            field.integer = static_cast<std::int64_t>(take_varint(rest));
        } else {
            const std::uint64_t size = type == sized ? take_varint(rest) : (type == eight_bytes ? 8 : 4);
            if (size > rest.size()) throw Malformed(size - rest.size());
            field.bytes = rest.substr(0, size);
            rest.remove_prefix(size);
        }
        field.whole = start.substr(0, start.size() - rest.size());
        take(field);
    }
}

inline std::string varint(std::uint64_t value) {
    std::string bytes;
    for (; value >= 0x80; value >>= 7) bytes += static_cast<char>((value & 0x7F) | 0x80);
    return bytes + static_cast<char>(value);
}

inline std::string integer_field(std::uint64_t number, std::int64_t value) {
    return varint(number << 3) + varint(static_cast<std::uint64_t>(value));
}

inline std::string bytes_field(std::uint64_t number, std::string_view bytes) {
    return (varint(number << 3 | 2) + varint(bytes.size())).append(bytes);
}

}  // namespace sconce::onnx
