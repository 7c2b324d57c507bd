#include "labels/data_yaml.hpp"

#include <yaml.h>

#include <span>

#include "base/text.hpp"
#include "console/numbers.hpp"

namespace sconce::cli {
namespace {

class YamlDocument {
public:
    explicit YamlDocument(const std::string& text) {
        yaml_parser_t parser{};
        if (yaml_parser_initialize(&parser) == 0) throw std::bad_alloc();
        const std::unique_ptr<yaml_parser_t, void (*)(yaml_parser_t*)> owned(&parser, yaml_parser_delete);
        yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(text.data()), text.size());
        if (yaml_parser_load(&parser, &document_) != 0) return;
        throw std::runtime_error(cat("at line ", parser.problem_mark.line + 1, ", it is not YAML: ",
                                     parser.problem != nullptr ? parser.problem : "it is too large"));
    }
    ~YamlDocument() { yaml_document_delete(&document_); }
    YamlDocument(const YamlDocument&) = delete;
    YamlDocument& operator=(const YamlDocument&) = delete;

    /// The texts of the list or the map under a key of the outermost map, each after its place or its own key.
    std::vector<std::pair<std::string, std::string>> entries(const std::string& key) {
        const yaml_node_t* root = yaml_document_get_root_node(&document_);
        std::vector<std::pair<std::string, std::string>> found;
        if (root == nullptr || root->type != YAML_MAPPING_NODE) return found;
        for (const yaml_node_pair_t& outer : pairs(*root)) {
            if (node(outer.key).type != YAML_SCALAR_NODE || text(outer.key, key) != key) continue;
            const yaml_node_t& list = node(outer.value);
            found.clear();
            if (list.type == YAML_SEQUENCE_NODE) {
                for (const int item : std::span(list.data.sequence.items.start, list.data.sequence.items.top))
                    found.emplace_back(std::to_string(found.size()), text(item, key));
            } else if (list.type == YAML_MAPPING_NODE) {
                for (const yaml_node_pair_t& pair : pairs(list))
                    found.emplace_back(text(pair.key, key), text(pair.value, key));
            } else if (!text(outer.value, key).empty()) {
                refuse(list, key, "is not a list");
            }
        }
        return found;
    }

private:
    static std::span<const yaml_node_pair_t> pairs(const yaml_node_t& map) {
        return {map.data.mapping.pairs.start, map.data.mapping.pairs.top};
    }

    [[noreturn]] static void refuse(const yaml_node_t& place, const std::string& key, const char* why) {
        throw std::runtime_error(cat("at line ", place.start_mark.line + 1, ", \"", key, "\" ", why));
    }

    const yaml_node_t& node(int index) { return *yaml_document_get_node(&document_, index); }

    std::string text(int index, const std::string& key) {
        const yaml_node_t& found = node(index);
        if (found.type != YAML_SCALAR_NODE) refuse(found, key, "has a line that is not like the others");
        return {reinterpret_cast<const char*>(found.data.scalar.value), found.data.scalar.length};
    }

    yaml_document_t document_{};
};

}  // namespace

ClassNames read_data_yaml(const std::string& text) {
    ClassNames list;
    // Another program's file need not even be YAML.
    const auto has = [&](const char* key) { return text.find(key) != std::string::npos; };
    if (!has("names:") && !has("names ") && !has("names\"") && !has("names'")) return list;
    YamlDocument document(text);
    for (const auto& [key, name] : document.entries("names")) {
        const std::optional<std::uint16_t> number = parse_number<std::uint16_t>(key);
        if (!number)
            throw std::runtime_error("\"names\" has \"" + key.substr(0, 40) + "\" where a class's number belongs");
        list.names.resize(std::max(list.names.size(), *number + std::size_t{1}));
        if (!list.names[*number].empty()) throw std::runtime_error("\"names\" has class " + key + " twice");
        if (name.empty()) throw std::runtime_error("\"names\" has an empty name");
        list.names[*number] = name;
    }
    const auto shape = document.entries("kpt_shape");
    list.has_keypoints = !shape.empty();
    if (shape.size() == 2) list.keypoint_numbers = parse_number<std::size_t>(shape[1].second).value_or(0);
    for (const auto& entry : document.entries("kpt_oks_sigmas"))
        list.sigmas.push_back(parse_number<double>(entry.second).value_or(0));
    return list;
}

}  // namespace sconce::cli
