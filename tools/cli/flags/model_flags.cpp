#include "flags/model_flags.hpp"

#include <cstdlib>

#include "base/text.hpp"
#include "console/json.hpp"
#include "os/process.hpp"

#ifdef _WIN32
#include <windows.h>
#endif

namespace sconce::cli {

std::string ModelFlags::joined() const {
    std::string all = isolate ? "isolate=on;" : (no_isolate ? "isolate=off;" : "");
    for (const auto& [key, value] : {std::pair("recipe", recipe),
                                     {"device", device},
                                     {"precision", precision},
                                     {"engine", engine},
                                     {"pixel_size", pixel_size}}) {
        if (value.empty()) continue;
        all.append(key).append("=\"");
        for (const char letter : value) all.append(letter == '"' ? 2 : 1, letter);
        all += "\";";
    }
    return all + (probabilities ? "probabilities=on;" : "") + options;
}

std::map<std::string, std::string> ModelFlags::other_options() const {
    const std::string_view text = options;
    std::map<std::string, std::string> found;
    for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
        bool quoted = false;
        for (end = start; end < text.size() && (quoted || text[end] != ';'); ++end) quoted ^= text[end] == '"';
        const std::string_view entry = text.substr(start, end - start);
        const std::size_t equals = entry.find('=');
        if (equals == std::string_view::npos) continue;
        std::string& value = found[lower_case(trim(entry.substr(0, equals)))];
        value.append(value.empty() ? "" : ",").append(trim(entry.substr(equals + 1)));
    }
    return found;
}

void ModelFlags::apply_to(sconce_frame& decoded, const std::string& camera) const {
    if (!camera.empty()) decoded.camera = camera.c_str();
    if (!pixel_size.empty()) decoded.pixel_width_mm = decoded.pixel_height_mm = 0;
}

bool is_isolation_off() { return lower_case(trim(os::environment("SCONCE_ISOLATE"))) == "off"; }

void turn_isolation_off() {
#ifdef _WIN32
    SetEnvironmentVariableW(L"SCONCE_ISOLATE", L"off");
#else
    setenv("SCONCE_ISOLATE", "off", 1);
#endif
}

std::uint32_t decode_flags(const Json& description, bool ignore_orientation) {
    return (description.value("decode_gray", false) ? SCONCE_DECODE_GRAY : 0) |
           (description.value("decode_window", false) ? SCONCE_DECODE_WINDOW : 0) |
           (ignore_orientation ? SCONCE_DECODE_IGNORE_ORIENTATION : 0);
}

bool keeps_state(const Json& description) { return description.value("keeps_state", false); }

}  // namespace sconce::cli
