// JSON for both libraries. Include this in place of nlohmann/json.hpp.
#pragma once

#include <memory>
#include <nlohmann/json.hpp>
#include <string_view>

#include "base/error.hpp"

namespace sconce {

/// Reads what a user wrote: comments and UTF-16 are allowed. Fails with SCONCE_ERROR_RECIPE for bad JSON, a key that is
/// given twice, or deep nesting. `subject` starts the message.
nlohmann::json read_json(std::string_view text, const char* subject = "it is");

/// Reads what a program wrote, of any size. Fails with `status` for bad JSON, and for JSON too deep to be printed.
nlohmann::ordered_json parse_json(std::string_view text, const char* subject, sconce_status status = SCONCE_ERROR_FILE);

/// The same for the engine's description, which must be an object.
nlohmann::ordered_json parse_engine_json(std::string_view text);

/// On one line. Bytes that are not UTF-8 become U+FFFD.
std::string json_text(const nlohmann::ordered_json& value);

/// Frees what a JSON value points to. That is null if making the value ran out of memory.
template <class Value>
void free_json_value(Value& value, nlohmann::json::value_t type) {
    using Kind = nlohmann::json::value_t;
    const auto free = []<class Part>(Part* part) {
        if (part == nullptr) return;
        std::destroy_at(part);
        std::allocator<Part>().deallocate(part, 1);
    };
    if (type == Kind::object) free(value.object);
    if (type == Kind::array) free(value.array);
    if (type == Kind::string) free(value.string);
    if (type == Kind::binary) free(value.binary);
}

}  // namespace sconce

// The library's destructor allocates a stack, and so ends the process if memory has run out. These recurse instead,
// which is safe because the parsers above bound the depth.
template <>
inline void nlohmann::json::json_value::destroy(value_t t) {
    sconce::free_json_value(*this, t);
}

template <>
inline void nlohmann::ordered_json::json_value::destroy(value_t t) {
    sconce::free_json_value(*this, t);
}
