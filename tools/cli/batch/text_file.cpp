#include "text_file.hpp"

#include <filesystem>

namespace sconce::cli {

std::string as_utf8(std::string bytes) {
    if (bytes.starts_with("\xEF\xBB\xBF")) return bytes.substr(3);
    const bool big_endian = bytes.starts_with("\xFE\xFF");
    if (!big_endian && !bytes.starts_with("\xFF\xFE")) return bytes;
    std::u16string units;
    const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(bytes[at ^ (big_endian ? 1 : 0)]); };
    for (std::size_t at = 2; at + 1 < bytes.size(); at += 2)
        units.push_back(static_cast<char16_t>(byte(at) | byte(at + 1) << 8));
    const std::u8string text = std::filesystem::path(units).u8string();
    return {text.begin(), text.end()};
}

}  // namespace sconce::cli
