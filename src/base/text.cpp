#include "base/text.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

namespace sconce {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : from) {
        std::size_t diagonal = row[0]++;
        for (std::size_t i = 1; i < row.size(); ++i) {
            const std::size_t replace = diagonal + (letter == to[i - 1] ? 0 : 1);
            diagonal = std::exchange(row[i], std::min({replace, row[i] + 1, row[i - 1] + 1}));
        }
    }
    return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    const std::size_t first = text.find_first_not_of(blanks);
    return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower) {
        if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
    }
    return lower;
}

std::string hexadecimal(std::uint64_t value, std::size_t digits) {
    std::string text(digits, '0');
    for (; digits-- > 0; value >>= 4) text[digits] = "0123456789ABCDEF"[value & 15];
    return text;
}

std::string escape_controls(std::string_view text, bool keeps_lines) {
    std::string escaped;
    escaped.reserve(text.size());
    for (std::size_t at = 0, length = 0; at < text.size(); at += length) {
        const auto byte = [&](std::size_t i) -> std::uint32_t { return static_cast<unsigned char>(text[at + i]); };
        const auto continues = [&](std::size_t i) { return at + i < text.size() && (byte(i) & 0xC0) == 0x80; };
        // Only these two lead bytes start a character that is escaped.
        length = byte(0) == 0xC2 && continues(1) ? 2 : (byte(0) == 0xE2 && continues(1) && continues(2) ? 3 : 1);
        std::uint32_t code = byte(0) < 0x80 ? byte(0) : ' ';
        if (length == 2) code = byte(1);
        if (length == 3) code = 0x2000 | (byte(1) & 63) << 6 | (byte(2) & 63);
        const bool is_control = code < ' ' || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
                                (code >= 0x2066 && code <= 0x2069);
        if (!is_control || (keeps_lines && code == '\n')) {
            escaped += text.substr(at, length);
        } else {
            escaped += code == '\n' ? "\\n" : "\\u" + hexadecimal(code, 4);
        }
    }
    return escaped;
}

std::string rounded(double value) {
    std::array<char, 32> digits{};
    return {digits.data(),
            std::to_chars(digits.data(), digits.data() + digits.size(), value, std::chars_format::general, 4).ptr};
}

std::string size_text(std::uint64_t bytes) {
    if (bytes < 1000) return cat(bytes, " bytes");
    constexpr std::array units{" kB", " MB", " GB", " TB"};
    double amount = static_cast<double>(bytes) / 1000;
    std::size_t unit = 0;
    for (; amount >= 1000 && unit + 1 < units.size(); ++unit) amount /= 1000;
    return cat(std::round(amount * 10) / 10, units[unit]);
}

std::string_view nearest(std::string_view word, std::span<const std::string_view> known) {
    const std::string lower = lower_case(word.substr(0, 64));
    // One word inside another, as "limit" in "memory_limit", is a better hint than a few shared letters.
    const auto distance = [&](std::string_view candidate) {
        const bool inside = lower.size() > 2 && (candidate.find(lower) != std::string_view::npos ||
                                                 lower.find(candidate) != std::string::npos);
        return std::pair(std::min<std::size_t>(edit_distance(lower, candidate), inside ? 2 : 99),
                         edit_distance(lower, candidate));
    };
    return *std::min_element(known.begin(), known.end(), [&](auto a, auto b) { return distance(a) < distance(b); });
}

}  // namespace sconce
