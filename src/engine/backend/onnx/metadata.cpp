#include "onnx/metadata.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/json.hpp"

namespace sconce::onnx {
namespace {

std::optional<std::string> from_base64(std::string_view text) {
    constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::string bytes;
    std::size_t held = 0;
    int bits = 0;
    for (const char letter : text) {
        if (letter == '=' || letter == '\n' || letter == '\r') continue;
        const std::size_t digit = digits.find(letter);
        if (digit == std::string_view::npos) return std::nullopt;
        held = (held << 6 | digit) & 0xFFFF;
        bits += 6;
        if (bits < 8) continue;
        bits -= 8;
        bytes += static_cast<char>(held >> bits & 0xFF);
    }
    return bytes;
}

/// Takes a Python string off `rest`, which starts with its quote, and gives it as JSON.
std::string take_string(std::string_view& rest) {
    std::string json = "\"";
    std::size_t at = 1;
    for (; at < rest.size() && rest[at] != rest[0]; ++at) {
        if (rest[at] != '\\' || at + 1 == rest.size()) {
            json += rest[at] == '"' ? "\\\"" : rest.substr(at, 1);
        } else {
            const char escaped = rest[++at];
            json += escaped == '\'' ? "'" : (escaped == 'x' ? "\\u00" : cat('\\', escaped));
        }
    }
    rest.remove_prefix(std::min(at + 1, rest.size()));
    return json + '"';
}

/// What Python's str() makes of numbers, strings, lists and dictionaries, as JSON.
std::string python_to_json(std::string_view rest) {
    constexpr std::string_view marks = "[](){},:";
    std::string json;
    while (!(rest = trim(rest)).empty()) {
        if (rest[0] == '\'' || rest[0] == '"') {
            json += take_string(rest);
            continue;
        }
        const std::string_view word = rest.substr(0, std::max<std::size_t>(rest.find_first_of(marks), 1));
        rest.remove_prefix(word.size());
        if (word == "(" || word == ")") {
            if (json.ends_with(',')) json.pop_back();
            json += word == "(" ? '[' : ']';
        } else if (rest.starts_with(':')) {
            json += cat('"', word, '"');
        } else {
            json += word == "None" ? "null" : lower_case(word);
        }
    }
    return json;
}

/// An entry that is no Python literal, such as the task's name, stays text.
nlohmann::json value_of(std::string_view entry) try { return read_json(python_to_json(entry)); } catch (const Error&) {
    return entry;
}

std::optional<std::string> ultralytics_metadata(const Model& model) {
    if (!model.metadata.contains("names") || !model.metadata.contains("stride")) return std::nullopt;
    nlohmann::json all = nlohmann::json::object();
    for (const auto& [key, entry] : model.metadata) {
        const bool is_text = key == "description" || key == "version";
        all[std::string(key)] = is_text ? nlohmann::json(entry) : value_of(entry);
    }
    // YOLOv5 leaves the size to the graph, and is trained at 640 unless told otherwise.
    constexpr std::int64_t usual_side = 640;
    Shape shape = model.graph.inputs.empty() ? Shape() : model.graph.inputs[0].shape.value_or(Shape());
    std::ranges::replace(shape, Port::any, usual_side);
    if (!all.contains("imgsz")) all["shape"] = shape;
    return all.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

std::optional<std::string> read_attachment(const Model& model, const std::string& key, std::uint64_t limit,
                                           const std::string& name) {
    std::optional<std::string> content;
    if (const auto entry = model.metadata.find(key); entry != model.metadata.end()) {
        const bool is_text = key.ends_with(".json") || key.ends_with(".txt");
        content = is_text ? std::string(entry->second) : from_base64(entry->second);
        if (!content)
            fail(SCONCE_ERROR_MODEL, "the metadata \"", key, "\" of ", name, " is not base64. Export it again");
    } else if (key == "config.txt") {
        content = ultralytics_metadata(model);
    }
    if (content && content->size() > limit)
        fail(SCONCE_ERROR_MODEL, "the metadata \"", key, "\" of ", name, " is larger than ", size_text(limit));
    return content;
}

}  // namespace sconce::onnx
