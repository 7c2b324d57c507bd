#include "doctor/zip.hpp"

#include <cstdint>

namespace sconce::cli {
namespace {

std::uint32_t crc32_of(const std::string& bytes) {
    std::uint32_t crc = UINT32_MAX;
    for (const char byte : bytes) {
        crc ^= static_cast<std::uint8_t>(byte);
        for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (0xEDB88320 * (crc & 1));
    }
    return ~crc;
}

std::string number(std::uint64_t value, int width) {
    std::string bytes;
    for (int i = 0; i < width; ++i) bytes += static_cast<char>(value >> (8 * i));
    return bytes;
}

}  // namespace

std::string zip_of(const std::vector<std::pair<std::string, std::string>>& files) {
    constexpr std::uint64_t version = 20;
    constexpr std::uint64_t names_are_utf8 = 1 << 11;
    constexpr std::uint64_t first_day_of_1980 = 1 << 5 | 1;
    std::string archive;
    std::string directory;
    for (const auto& [name, content] : files) {
        const std::string facts = number(version, 2) + number(names_are_utf8, 2) + number(0, 4) +
                                  number(first_day_of_1980, 2) + number(crc32_of(content), 4) +
                                  number(content.size(), 4) + number(content.size(), 4) + number(name.size(), 2) +
                                  number(0, 2);
        directory.append("PK\1\2").append(number(version, 2)).append(facts).append(10, '\0');
        directory.append(number(archive.size(), 4)).append(name);
        archive.append("PK\3\4").append(facts).append(name).append(content);
    }
    return archive + directory + "PK\5\6" + number(0, 4) + number(files.size(), 2) + number(files.size(), 2) +
           number(directory.size(), 4) + number(archive.size(), 4) + number(0, 2);
}

}  // namespace sconce::cli
