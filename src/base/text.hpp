// Building and matching text, without the host's locale.
#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace sconce {

template <class T>
void append(std::string& text, const T& part) {
    if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, char>) {
        std::array<char, 32> digits{};
        text.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), part).ptr);
    } else {
        text += part;
    }
}

/// Joins strings and numbers.
template <class... Parts>
std::string cat(const Parts&... parts) {
    std::string text;
    (append(text, parts), ...);
    return text;
}

template <class Range>
std::string join(const Range& parts, std::string_view separator = ", ") {
    std::string text;
    std::string_view before;
    for (const auto& part : parts) {
        text += before;
        append(text, part);
        before = separator;
    }
    return text;
}

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);

/// The lowest `digits` digits, in upper case.
std::string hexadecimal(std::uint64_t value, std::size_t digits = 16);

/// Writes control characters, and those that break a line or turn text around, as JSON does: "\n" or "\u001B".
/// Bytes that are not UTF-8 stay as they are.
std::string escape_controls(std::string_view text, bool keeps_lines = false);

/// To four significant digits.
std::string rounded(double value);

/// "512 bytes", "1.5 kB", "240 MB", in powers of 1000.
std::string size_text(std::uint64_t bytes);

/// The known word that takes the fewest edits to reach.
std::string_view nearest(std::string_view word, std::span<const std::string_view> known);

}  // namespace sconce
