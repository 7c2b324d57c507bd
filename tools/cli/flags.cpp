#include <charconv>
#include <cstdlib>
#include <stdexcept>

#include "batch/letters.hpp"
#include "commands.hpp"

#ifdef _WIN32
#include <windows.h>
#endif

namespace sconce::cli {

std::string ModelFlags::joined() const {
    std::string all = isolate ? "isolate=on;" : (no_isolate ? "isolate=off;" : "");
    for (const auto& [key, value] : {std::pair("recipe", recipe), {"device", device}, {"precision", precision}}) {
        if (value.empty()) continue;
        all.append(key).append("=\"");
        for (const char letter : value) all.append(letter == '"' ? 2 : 1, letter);
        all += "\";";
    }
    return all + options;
}

#ifdef _WIN32

bool is_isolation_off() {
    std::string value(16, '\0');
    const DWORD length = GetEnvironmentVariableA("SCONCE_ISOLATE", value.data(), static_cast<DWORD>(value.size()));
    return lower_case(trimmed(value.substr(0, length))) == "off";
}

void turn_isolation_off() { SetEnvironmentVariableW(L"SCONCE_ISOLATE", L"off"); }

#else

bool is_isolation_off() {
    const char* value = std::getenv("SCONCE_ISOLATE");
    return value != nullptr && lower_case(trimmed(value)) == "off";
}

void turn_isolation_off() { setenv("SCONCE_ISOLATE", "off", 1); }

#endif

std::pair<std::uint32_t, std::uint32_t> parse_size(const std::string& text) {
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    const char* end = text.data() + text.size();
    const char* cross = std::from_chars(text.data(), end, width).ptr;
    const bool whole = *cross == 'x' && std::from_chars(cross + 1, end, height).ptr == end;
    if (!whole || width == 0 || height == 0 || std::uint64_t{width} * height > 1U << 30) {
        throw std::runtime_error("--size is \"" + text + "\", but must be like 1920x1080, and at most 2^30 pixels");
    }
    return {width, height};
}

}  // namespace sconce::cli
