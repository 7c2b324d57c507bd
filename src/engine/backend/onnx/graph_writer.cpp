// The numbers of fields are those of onnx.proto.
#include "onnx/graph_writer.hpp"

#include <algorithm>
#include <iterator>

#include "base/text.hpp"
#include "onnx/protobuf.hpp"

namespace sconce::onnx {
namespace {

/// An input of floats, with the shape of `input` in another order.
std::string channels_last_input(const Port& input, Name name) {
    std::string shape;
    for (const std::size_t axis : {0U, 2U, 3U, 1U}) {
        const std::int64_t size = input.shape.value()[axis];
        const Name symbol = input.symbols[axis];
        shape +=
            bytes_field(1, size != Port::any ? integer_field(1, size) : (symbol.empty() ? "" : bytes_field(2, symbol)));
    }
    const std::string type = bytes_field(1, integer_field(1, element_number(Type::float32)) + bytes_field(2, shape));
    return bytes_field(11, bytes_field(1, name) + bytes_field(2, type));
}

}  // namespace

std::vector<Name> reads_of(const Node& node) {
    std::vector<Name> names = node.inputs;
    for (const auto& [key, attribute] : node.attributes) {
        for (const Subgraph& graph : attribute.graphs) {
            for (const Port& output : graph.outputs) names.push_back(output.name);
            for (const Node& inner : graph.nodes) std::ranges::copy(reads_of(inner), std::back_inserter(names));
        }
    }
    return names;
}

std::string integer_attribute(Name key, std::int64_t value) {
    return bytes_field(5, bytes_field(1, key) + integer_field(3, value) + integer_field(20, 2));
}

std::string integers_attribute(Name key, const Integers& values) {
    std::string list;
    for (const std::int64_t value : values) list += integer_field(8, value);
    return bytes_field(5, bytes_field(1, key) + list + integer_field(20, 7));
}

GraphWriter::GraphWriter(const Subgraph& graph) : graph_(graph) {}

Name GraphWriter::new_name(Name base) { return names_.emplace_back(cat(base, "/sconce", names_.size())); }

Name GraphWriter::last(Name tensor) {
    if (has_last(tensor)) return last_[tensor];
    // Preprocessing writes either order, so the input need not be transposed.
    const Port& input = graph_.inputs[0];
    if (tensor == input.name && input.type == Type::float32 && input.shape && input.shape->size() == 4 &&
        !read_.contains(tensor)) {
        takes_channels_last_ = true;
        return make_last(tensor);
    }
    const Name name = new_name(tensor);
    add("Transpose", {tensor}, {name}, integers_attribute("perm", {0, 2, 3, 1}));
    return last_[tensor] = name;
}

Name GraphWriter::first(Name tensor) {
    if (only_last_.erase(tensor) > 0)
        add("Transpose", {last_[tensor]}, {tensor}, integers_attribute("perm", {0, 3, 1, 2}));
    return tensor;
}

Name GraphWriter::make_last(Name tensor, Name name) {
    only_last_.insert(tensor);
    return last_[tensor] = name.empty() ? new_name(tensor) : name;
}

void GraphWriter::keep(const Node& node) {
    for (const Name tensor : reads_of(node)) read_.insert(first(tensor));
    fields_ += node.whole;
}

void GraphWriter::add(Name op, const std::vector<Name>& inputs, const std::vector<Name>& outputs,
                      std::string_view attributes, Name domain) {
    read_.insert(inputs.begin(), inputs.end());
    std::string node;
    for (const Name input : inputs) node += bytes_field(1, input);
    for (const Name output : outputs) node += bytes_field(2, output);
    fields_ += bytes_field(
        1, cat(node, bytes_field(3, new_name(outputs.at(0))), bytes_field(4, op), attributes, bytes_field(7, domain)));
}

Name GraphWriter::add_constant(std::string_view data, Type type) {
    const Name name = new_name("constant");
    const auto count = static_cast<std::int64_t>(data.size() / element_bytes(type));
    fields_ += bytes_field(5, integer_field(1, count) + integer_field(2, element_number(type)) + bytes_field(8, name) +
                                  bytes_field(9, data));
    return name;
}

std::string GraphWriter::finish(std::string_view original, Name domain) {
    for (const Port& output : graph_.outputs) read_.insert(first(output.name));
    std::string graph = bytes_field(2, "rewritten") + fields_;
    for (const Constant& constant : graph_.constants) {
        if (read_.contains(constant.name)) graph += constant.whole;
    }
    for (const Port& input : graph_.inputs) {
        const bool is_moved = takes_channels_last_ && &input == graph_.inputs.data();
        graph += is_moved ? channels_last_input(input, last_[input.name]) : input.whole;
    }
    for (const Port& output : graph_.outputs) graph += output.whole;
    for (const Port& value : graph_.values) {
        if (read_.contains(value.name)) graph += value.whole;
    }
    std::string model;
    constexpr std::int64_t constants_need_no_inputs = 4;  // from this IR version on
    for_each_field(original, [&](const Field& field) {
        if (field.number == 1) model += integer_field(1, std::max(field.integer, constants_need_no_inputs));
        if (field.number == 25 || (field.number == 8 && field.bytes.find(domain) == Name::npos)) model += field.whole;
    });
    return model + bytes_field(8, bytes_field(1, domain) + integer_field(2, 1)) + bytes_field(7, graph);
}

}  // namespace sconce::onnx
