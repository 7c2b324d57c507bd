// The numbers of fields are those of onnx.proto.
#include "onnx/model.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <unordered_set>

#include "base/error.hpp"
#include "onnx/protobuf.hpp"

namespace sconce::onnx {
namespace {

constexpr std::array<std::pair<Type, int>, 9> element_numbers{{{Type::float32, 1},
                                                               {Type::uint8, 2},
                                                               {Type::int8, 3},
                                                               {Type::int16, 5},
                                                               {Type::int32, 6},
                                                               {Type::int64, 7},
                                                               {Type::boolean, 9},
                                                               {Type::float16, 10},
                                                               {Type::float64, 11}}};

template <class T>
std::vector<T> elements_in(std::string_view data) {
    std::vector<T> values(data.size() / sizeof(T));
    if (!values.empty()) std::memcpy(values.data(), data.data(), values.size() * sizeof(T));
    return values;
}

/// A list of numbers may come packed in one field, or one to a field.
void add_integers(const Field& field, Integers& list) {
    if (field.is_integer) list.push_back(field.integer);
    for (std::string_view rest = field.bytes; !rest.empty();)
        list.push_back(static_cast<std::int64_t>(take_varint(rest)));
}

/// The last field of that number, or an empty one.
Field find_field(std::string_view message, std::uint64_t number) {
    Field found;
    for_each_field(message, [&](const Field& field) {
        if (field.number == number) found = field;
    });
    return found;
}

Name domain_of(Name given) { return given == "ai.onnx" ? Name() : given; }

Constant read_constant(const Field& message) {
    Constant constant;
    constant.whole = message.whole;
    Constant::External place;
    bool is_external = false;
    for_each_field(message.bytes, [&](const Field& field) {
        if (field.number == 1) add_integers(field, constant.shape);
        if (field.number == 2) constant.type = element_type(field.integer);
        if (field.number == 4 || field.number == 9) constant.data = field.bytes;
        if (field.number == 5 || field.number == 7) add_integers(field, constant.listed);
        if (field.number == 8) constant.name = field.bytes;
        if (field.number == 14) is_external = field.integer == 1;
        if (field.number != 13) return;
        const std::string_view key = find_field(field.bytes, 1).bytes;
        const std::string_view value = find_field(field.bytes, 2).bytes;
        if (key == "location") place.file = value;
        if (key == "offset" || key == "length")
            std::from_chars(value.data(), value.data() + value.size(), key == "offset" ? place.offset : place.length);
    });
    if (is_external) constant.external = place;
    return constant;
}

/// A sparse tensor is two: its values and their places.
void add_sparse(const Field& message, std::vector<Constant>& constants) {
    for (const std::uint64_t part : {1U, 2U}) {
        constants.push_back(read_constant(find_field(message.bytes, part)));
        constants.back().type.reset();
        constants.back().whole = part == 1 ? message.whole : "";
    }
}

Port read_port(const Field& message) {
    Port port;
    port.whole = message.whole;
    port.name = find_field(message.bytes, 1).bytes;
    const std::string_view tensor = find_field(find_field(message.bytes, 2).bytes, 1).bytes;
    port.type = element_type(find_field(tensor, 1).integer);
    const Field shape = find_field(tensor, 2);
    if (shape.number == 0) return port;
    Shape& sizes = port.shape.emplace();
    for_each_field(shape.bytes, [&](const Field& dimension) {
        const std::int64_t size = find_field(dimension.bytes, 1).integer;
        sizes.push_back(size > 0 ? size : Port::any);
        port.symbols.push_back(find_field(dimension.bytes, 2).bytes);
    });
    return port;
}

Subgraph read_graph(std::string_view message, int depth);

void read_attribute(const Field& message, Node& node, int depth) {
    Attribute attribute;
    attribute.whole = message.whole;
    Name key;
    for_each_field(message.bytes, [&](const Field& field) {
        if (field.number == 1) key = field.bytes;
        if (field.number == 2 && field.bytes.size() == sizeof(float))
            attribute.number = elements_in<float>(field.bytes)[0];
        if (field.number == 3 || field.number == 8) add_integers(field, attribute.integers);
        if (field.number == 4) attribute.text = field.bytes;
        if (field.number == 5 || field.number == 10) attribute.constants.push_back(read_constant(field));
        if (field.number == 6 || field.number == 11) attribute.graphs.push_back(read_graph(field.bytes, depth + 1));
        if (field.number == 22 || field.number == 23) add_sparse(field, attribute.constants);
    });
    if (!node.attributes.emplace(key, std::move(attribute)).second) throw Malformed();
}

Node read_node(const Field& message, int depth) {
    Node node;
    node.whole = message.whole;
    for_each_field(message.bytes, [&](const Field& field) {
        if (field.number == 1) node.inputs.push_back(field.bytes);
        if (field.number == 2) node.outputs.push_back(field.bytes);
        if (field.number == 3) node.name = field.bytes;
        if (field.number == 4) node.op = field.bytes;
        if (field.number == 5) read_attribute(field, node, depth);
        if (field.number == 7) node.domain = domain_of(field.bytes);
    });
    return node;
}

Subgraph read_graph(std::string_view message, int depth) {
    constexpr int deepest = 32;
    if (depth > deepest) throw Malformed();
    Subgraph graph;
    for_each_field(message, [&](const Field& field) {
        if (field.number == 1) graph.nodes.push_back(read_node(field, depth));
        if (field.number == 5) graph.constants.push_back(read_constant(field));
        if (field.number == 11) graph.inputs.push_back(read_port(field));
        if (field.number == 12) graph.outputs.push_back(read_port(field));
        if (field.number == 13) graph.values.push_back(read_port(field));
        if (field.number == 15) add_sparse(field, graph.constants);
    });
    std::unordered_set<Name> constants;
    for (const Constant& constant : graph.constants) constants.insert(constant.name);
    std::erase_if(graph.inputs, [&](const Port& input) { return constants.contains(input.name); });
    return graph;
}

void read_function(std::string_view message, Model& model) {
    // Overloads of a name share one entry.
    Subgraph& body = model.functions[{domain_of(find_field(message, 10).bytes), find_field(message, 1).bytes}];
    for_each_field(message, [&](const Field& field) {
        if (field.number == 7) body.nodes.push_back(read_node(field, 0));
        if (field.number == 11) read_attribute(field, body.nodes.emplace_back(), 0);  // a default value
    });
}

void visit_within(const Subgraph& graph, const std::function<void(const Subgraph&)>& visit) {
    visit(graph);
    for (const Node& node : graph.nodes) {
        for (const auto& [key, attribute] : node.attributes) {
            for (const Subgraph& inner : attribute.graphs) visit_within(inner, visit);
        }
    }
}

}  // namespace

int element_number(Type type) { return std::ranges::find(element_numbers, type, &std::pair<Type, int>::first)->second; }

std::optional<Type> element_type(std::int64_t number) {
    const auto found = std::ranges::find(element_numbers, number, &std::pair<Type, int>::second);
    return found == element_numbers.end() ? std::nullopt : std::optional(found->first);
}

std::vector<float> Constant::floats() const {
    const bool is_here = type == Type::float32 && data.size() == dense_bytes(Type::float32, shape);
    return is_here ? elements_in<float>(data) : std::vector<float>();
}

Integers Constant::integers() const {
    if (type != Type::int64) return {};
    return listed.empty() ? elements_in<std::int64_t>(data) : listed;
}

bool Node::is(std::initializer_list<Name> ops) const {
    return domain.empty() && std::ranges::find(ops, op) != ops.end();
}

std::int64_t Node::integer(Name key, std::int64_t otherwise) const {
    const Integers found = integers(key, {otherwise});
    return found.empty() ? 0 : found[0];
}

Integers Node::integers(Name key, const Integers& otherwise) const {
    return attributes.contains(key) ? attributes.at(key).integers : otherwise;
}

float Node::number(Name key, float otherwise) const {
    return attributes.contains(key) ? attributes.at(key).number : otherwise;
}

std::string_view Node::text(Name key, std::string_view otherwise) const {
    return attributes.contains(key) ? attributes.at(key).text : otherwise;
}

void Model::for_each_graph(const std::function<void(const Subgraph&)>& visit) const {
    visit_within(graph, visit);
    for (const auto& [name, body] : functions) visit_within(body, visit);
}

void Model::for_each_node(const std::function<void(const Node&)>& visit) const {
    for_each_graph([&](const Subgraph& one) { std::ranges::for_each(one.nodes, visit); });
}

bool starts_as_onnx(std::string_view bytes) {
    // The version, which is a small number, and then the tag of another of a model's fields.
    constexpr std::string_view tags = "\x12\x1A\x22\x28\x32\x3A\x42\x72";
    return bytes.size() > 2 && bytes[0] == '\x08' && static_cast<std::uint8_t>(bytes[1]) < 0x80 &&
           tags.find(bytes[2]) != std::string_view::npos;
}

Model parse_model(std::string_view bytes, const std::string& name) {
    const auto refuse_as_cut = [&](const std::string& evidence) {
        fail(SCONCE_ERROR_MODEL, name, " is an ONNX file that is cut off: it has ", bytes.size(), " bytes, ", evidence,
             ". Copy or export it again");
    };
    std::vector<Field> fields;
    Model model;
    int graphs = 0;
    try {
        try {
            for_each_field(bytes, [&](const Field& field) { fields.push_back(field); });
        } catch (const Malformed& fault) {
            if (fault.missing == 0) throw;
            refuse_as_cut(cat("and lacks at least ", fault.missing));
        }
        for (const Field& field : fields) {
            if (field.number == 1) model.ir_version = field.integer;
            if (field.number == 7 && ++graphs > 1) throw Malformed();
            if (field.number == 7) model.graph = read_graph(field.bytes, 0);
            if (field.number == 8)
                model.opsets[domain_of(find_field(field.bytes, 1).bytes)] = find_field(field.bytes, 2).integer;
            if (field.number == 14) model.metadata[find_field(field.bytes, 1).bytes] = find_field(field.bytes, 2).bytes;
            if (field.number == 25) read_function(field.bytes, model);
        }
    } catch (const Malformed&) {
        fail(SCONCE_ERROR_MODEL, name, " is a damaged ONNX file: its fields cannot be read. Copy or export it again");
    }
    if (graphs == 0 || model.opsets.empty())
        refuse_as_cut(cat("and ends before its ", graphs == 0 ? "graph" : "opsets"));
    return model;
}

GraphIndex::GraphIndex(const Subgraph& graph) {
    for (const Constant& constant : graph.constants) constants_[constant.name] = &constant;
    for (const Node& node : graph.nodes) {
        for (const Name output : node.outputs) makers_[output] = &node;
        if (node.outputs.size() != 1) continue;
        const auto value = node.attributes.find("value");
        if (node.is({"Constant"}) && value != node.attributes.end() && !value->second.constants.empty())
            constants_[node.outputs[0]] = value->second.constants.data();
        if (const Constant* same = node.is({"Identity"}) ? constant(node.input(0)) : nullptr)
            constants_[node.outputs[0]] = same;
    }
}

const Node* GraphIndex::maker(Name tensor) const {
    const auto found = makers_.find(tensor);
    return found == makers_.end() || tensor.empty() ? nullptr : found->second;
}

const Constant* GraphIndex::constant(Name tensor) const {
    const auto found = constants_.find(tensor);
    return found == constants_.end() || tensor.empty() ? nullptr : found->second;
}

}  // namespace sconce::onnx
