#pragma once

#include <charconv>
#include <cmath>
#include <optional>
#include <string_view>

namespace sconce::cli {

/// Empty unless the whole text is one finite number, whatever the locale.
template <class T>
std::optional<T> parse_number(std::string_view text) {
    T value{};
    const auto [stop, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
    const bool is_whole = problem == std::errc() && stop == text.data() + text.size();
    return is_whole && std::isfinite(static_cast<double>(value)) ? std::optional(value) : std::nullopt;
}

}  // namespace sconce::cli
