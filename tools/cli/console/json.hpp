#pragma once

#include <string>

#include "base/json.hpp"

namespace sconce::cli {

using Json = nlohmann::ordered_json;

/// Bytes that are not UTF-8, as a file's name may hold, become U+FFFD. All control characters are escaped.
std::string to_text(const Json& json, int indent = -1);

/// Null if there is no such key.
const Json& member(const Json& object, const char* key);

/// A discarded value unless the line is JSON.
Json parse_row(std::string_view line);

}  // namespace sconce::cli
