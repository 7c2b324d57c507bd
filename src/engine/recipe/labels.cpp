#include "base/encoding.hpp"
#include "base/json.hpp"
#include "recipe/recipe.hpp"

namespace sconce {
namespace {

bool is_utf8_text(std::string_view line) {
    try {
        return !nlohmann::json(line).dump().empty() && line.find('\0') == std::string_view::npos;
    } catch (const nlohmann::json::type_error&) {
        return false;
    }
}

std::vector<std::string> split_lines(std::string_view rest) {
    std::vector<std::string> labels;
    while (!trim(rest).empty()) {
        const std::size_t end = std::min(rest.find_first_of("\r\n"), rest.size());
        const std::string_view label = trim(rest.substr(0, end));
        // Passing over it would move every later label to another class.
        if (label.empty())
            fail(SCONCE_ERROR_RECIPE, "line ", labels.size() + 1, " is empty, but each line names a class");
        if (!is_utf8_text(label))
            fail(SCONCE_ERROR_RECIPE, "line ", labels.size() + 1, " is not UTF-8. Save the file as UTF-8");
        labels.emplace_back(label);
        rest.remove_prefix(end);
        rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest.size(), 1));
    }
    if (labels.empty()) fail(SCONCE_ERROR_RECIPE, "it holds no labels");
    return labels;
}

}  // namespace

std::vector<std::string> parse_labels(std::string_view text, const std::string& origin) {
    try {
        return split_lines(decode_text(text));
    } catch (const Error& error) {
        fail(error.status(), origin, ": ", error.what());
    }
}

}  // namespace sconce
