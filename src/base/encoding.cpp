#include "base/encoding.hpp"

#include <filesystem>

#include "base/error.hpp"

namespace sconce {
namespace {

/// Windows tools save text as UTF-16, with a byte order mark.
std::u16string from_utf16(std::string_view bytes) {
    const std::size_t high = bytes[0] == '\xFE' ? 0 : 1;
    std::u16string text;
    for (std::size_t i = 2; i + 1 < bytes.size(); i += 2) {
        text += static_cast<char16_t>(static_cast<std::uint8_t>(bytes[i + high]) << 8 |
                                      static_cast<std::uint8_t>(bytes[i + 1 - high]));
    }
    return text;
}

}  // namespace

std::string decode_text(std::string_view bytes, std::uint64_t limit) {
    if (bytes.size() > limit)
        fail(SCONCE_ERROR_RECIPE, "it holds ", size_text(bytes.size()), ", above the limit of ", size_text(limit));
    if (!bytes.starts_with("\xFF\xFE") && !bytes.starts_with("\xFE\xFF")) {
        return std::string(bytes.substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0));
    }
    try {
        // The standard library's one conversion that is neither deprecated nor bound to the locale.
        const std::u8string text = std::filesystem::path(from_utf16(bytes)).u8string();
        return {text.begin(), text.end()};
    } catch (const std::system_error&) {
        fail(SCONCE_ERROR_RECIPE, "it starts as UTF-16, but is not");
    }
}

}  // namespace sconce
