#include "console/json.hpp"

#include "base/text.hpp"
#include "console/console.hpp"

namespace sconce::cli {

std::string to_text(const Json& json, int indent) {
    return escape_controls(json.dump(indent, ' ', false, Json::error_handler_t::replace), true);
}

std::string printable(const std::string& text) {
    return escape_controls(Json::parse(to_text(text)).get<std::string>(), false);
}

const Json& member(const Json& object, const char* key) {
    static const Json absent;
    const auto found = object.find(key);
    return found == object.end() ? absent : *found;
}

Json parse_row(std::string_view line) try { return parse_json(line, "it is"); } catch (const Error&) {
    return Json::value_t::discarded;
}

}  // namespace sconce::cli
