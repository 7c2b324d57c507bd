// Text, treated alike on every machine and in every locale.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sconce::cli {

/// Of ASCII letters only.
inline std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower) letter = static_cast<char>(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
    return lower;
}

inline std::string_view trimmed(std::string_view text) {
    constexpr std::string_view blank = " \t\r\n";
    const std::size_t first = text.find_first_not_of(blank);
    return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(blank) + 1 - first);
}

/// FNV-1a, then MurmurHash3's last step, so that the low bits are as good as the high. Shards are chosen by it: a
/// change would split a run differently on machines with different versions.
inline std::uint64_t fingerprint(std::string_view text) {
    std::uint64_t hash = 0xCBF29CE484222325;
    for (const char letter : text) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001B3;
    hash = (hash ^ hash >> 33) * 0xFF51AFD7ED558CCD;
    hash = (hash ^ hash >> 33) * 0xC4CEB9FE1A85EC53;
    return hash ^ hash >> 33;
}

inline std::string hexadecimal(std::uint64_t value, std::size_t digits = 16) {
    std::string text(digits, '0');
    for (; digits-- > 0; value >>= 4) text[digits] = "0123456789ABCDEF"[value & 15];
    return text;
}

}  // namespace sconce::cli
