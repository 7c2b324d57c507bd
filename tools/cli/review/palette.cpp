#include "palette.hpp"

#include <string_view>

namespace sconce::cli::review {
namespace {

std::uint32_t crc32_of(std::string_view bytes) {
    std::uint32_t crc = UINT32_MAX;
    for (const char byte : bytes) {
        crc ^= static_cast<std::uint8_t>(byte);
        for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (0xEDB88320 * (crc & 1));
    }
    return ~crc;
}

}  // namespace

std::vector<Colour> swap_palette_for_indexes(std::string& png) {
    constexpr std::size_t colour_type_at = 25;
    if (!png.starts_with("\x89PNG") || png.size() <= colour_type_at || png[colour_type_at] != 3) return {};
    const auto byte = [&](std::uint64_t at) { return static_cast<std::uint8_t>(png[at]); };

    // A chunk is its length, its name, its content and a checksum of those two.
    for (std::uint64_t at = 8, length = 0; at + 12 <= png.size(); at += 12 + length) {
        length = 0;
        for (int i = 0; i < 4; ++i) length = length << 8 | byte(at + i);
        if (png.compare(at + 4, 4, "PLTE") != 0 || at + 12 + length > png.size()) continue;
        std::vector<Colour> palette;
        for (std::uint64_t entry = at + 8; entry + 3 <= at + 8 + length; entry += 3) {
            const auto index = static_cast<char>(palette.size());
            palette.push_back({byte(entry), byte(entry + 1), byte(entry + 2)});
            png.replace(entry, 3, 3, index);
        }
        const std::uint32_t crc = crc32_of(std::string_view(png).substr(at + 4, 4 + length));
        for (int i = 0; i < 4; ++i) png[at + 8 + length + i] = static_cast<char>(crc >> (24 - 8 * i));
        return palette;
    }
    return {};
}

}  // namespace sconce::cli::review
