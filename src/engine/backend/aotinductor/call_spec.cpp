#include "aotinductor/call_spec.hpp"

#include "base/json.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace sconce {
namespace {

using Json = nlohmann::json;

/// A dictionary's, or a dataclass's fields. A tuple has none, and a named tuple's are not recorded.
Json keys_of(const Json& node) {
    const Json& given = node.at("context");
    const Json context = given.is_string() ? Json::parse(given.get<std::string>(), nullptr, false) : given;
    if (context.is_object()) return context.value("dict_context", Json());
    return context.is_array() && !context.empty() && context[0].is_array() ? context[0] : context;
}

void add_leaves(const Json& node, const std::string& path, int depth, std::vector<std::string>& names) {
    if (depth > max_recipe_depth) return;
    if (node.at("type").is_null()) return names.push_back(path.empty() ? "output" : path);
    const Json& children = node.at("children_spec");
    const Json keys = keys_of(node);
    for (std::size_t i = 0; i < children.size(); ++i) {
        const Json key = keys.is_array() && keys.size() == children.size() ? keys[i] : Json(i);
        const std::string word = key.is_string() ? key.get<std::string>() : key.dump();
        add_leaves(children.at(i), path.empty() ? word : cat(path, '.', word), depth + 1, names);
    }
}

}  // namespace

std::vector<std::string> output_names(const std::string& spec) {
    try {
        std::vector<std::string> names;
        add_leaves(Json::parse(spec).at(1), "", 0, names);
        return names;
    } catch (const Json::exception&) {
        return {};
    }
}

}  // namespace sconce
