// Blocks as bytes: little-endian fields of fixed width with no padding, so that they are alike in 32 and 64 bits
// and under any compiler. A block lists its fields once, in `fields`, for both directions.
#pragma once

#include <sconce/sconce.h>

#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace sconce::wire {

static_assert(std::endian::native == std::endian::little);

template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, sconce_rect>;

class Writer {
public:
    template <class... Fields>
    void operator()(const Fields&... fields) {
        (put(fields), ...);
    }

    std::string take() { return std::move(bytes_); }

private:
    template <class T>
    void put(const T& value) {
        if constexpr (Plain<T>) {
            bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
        } else {
            const_cast<T&>(value).fields(*this);
        }
    }

    void put(const std::string& text) {
        put(std::uint64_t{text.size()});
        bytes_ += text;
    }

    template <class T>
    void put(const std::vector<T>& values) {
        put(std::uint64_t{values.size()});
        for (const T& value : values) put(value);
    }

    template <class T>
    void put(const std::optional<T>& value) {
        put(value.has_value());
        if (value) put(*value);
    }

    std::string bytes_;
};

/// Trusts no length that it reads.
class Reader {
public:
    explicit Reader(std::string_view bytes) : rest_(bytes) {}

    template <class... Fields>
    void operator()(Fields&... fields) {
        (get(fields), ...);
    }

    template <class T>
    T read() {
        T value{};
        get(value);
        return value;
    }

private:
    std::string_view next(std::uint64_t count) {
        if (count > rest_.size())
            fail(SCONCE_ERROR_INTERNAL, "a message between the library and the engine is cut off");
        const std::string_view bytes = rest_.substr(0, static_cast<std::size_t>(count));
        rest_.remove_prefix(bytes.size());
        return bytes;
    }

    template <class T>
    void get(T& value) {
        if constexpr (Plain<T>) {
            std::memcpy(&value, next(sizeof value).data(), sizeof value);
        } else {
            value.fields(*this);
        }
    }

    void get(bool& flag) { flag = read<std::uint8_t>() != 0; }
    void get(std::string& text) { text = next(read<std::uint64_t>()); }

    template <class T>
    void get(std::vector<T>& values) {
        for (auto count = read<std::uint64_t>(); count > 0; --count) values.push_back(read<T>());
    }

    template <class T>
    void get(std::optional<T>& value) {
        if (read<bool>()) value = read<T>();
    }

    std::string_view rest_;
};

template <class... Fields>
std::string pack(const Fields&... fields) {
    Writer writer;
    writer(fields...);
    return writer.take();
}

}  // namespace sconce::wire
