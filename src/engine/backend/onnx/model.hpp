// The parts of an ONNX file that Sconce reads for itself. All texts point into the file's bytes.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/tensor.hpp"

namespace sconce::onnx {

using Name = std::string_view;
using Integers = std::vector<std::int64_t>;

/// ONNX's number for a type of element, and back. Nothing for a type that Sconce has no tensors of.
int element_number(Type type);
std::optional<Type> element_type(std::int64_t number);

/// A weight, or another tensor that the file holds.
struct Constant {
    Name name;
    std::optional<Type> type;
    Shape shape;
    std::string_view data;   ///< Its elements, unaligned, unless they are in `listed` or in another file.
    Integers listed;         ///< Whole numbers that the file gives one by one.
    std::string_view whole;  ///< Its field in the graph.

    struct External {
        std::string_view file;
        std::uint64_t offset = 0, length = 0;
    };
    std::optional<External> external;

    /// Both are empty for another type, or for elements that are not here.
    std::vector<float> floats() const;
    Integers integers() const;
};

struct Subgraph;

struct Attribute {
    Integers integers;  ///< One or several.
    float number = 0;
    std::string_view text, whole;
    std::vector<Constant> constants;
    std::vector<Subgraph> graphs;
};

struct Node {
    Name name, op, domain;  ///< The domain of ONNX's own operators is empty.
    std::vector<Name> inputs, outputs;
    std::map<Name, Attribute> attributes;
    std::string_view whole;

    /// Whether it is one of those operators of ONNX's own.
    bool is(std::initializer_list<Name> ops) const;

    /// Empty for one that is left out.
    Name input(std::size_t place) const { return place < inputs.size() ? inputs[place] : Name(); }

    // Attributes.
    std::int64_t integer(Name key, std::int64_t otherwise) const;
    Integers integers(Name key, const Integers& otherwise = {}) const;
    float number(Name key, float otherwise) const;
    std::string_view text(Name key, std::string_view otherwise) const;
};

/// An input or output of a graph.
struct Port {
    static constexpr std::int64_t any = -1;

    Name name;
    std::optional<Type> type;    ///< Nothing for text, a sequence or a map.
    std::optional<Shape> shape;  ///< A dimension may be `any`.
    std::vector<Name> symbols;   ///< The name of each dimension, or empty.
    std::string_view whole;
};

/// The main graph, the body of a function, or a branch or loop inside either.
struct Subgraph {
    std::vector<Node> nodes;
    std::vector<Constant> constants;
    std::vector<Port> inputs;  ///< Without those that only stand for a constant.
    std::vector<Port> outputs;
    std::vector<Port> values;  ///< What the file says of the tensors between its nodes.
};

struct Model {
    std::int64_t ir_version = 0;
    std::map<Name, std::int64_t> opsets;  ///< By domain.
    std::map<Name, std::string_view> metadata;
    Subgraph graph;
    std::map<std::pair<Name, Name>, Subgraph> functions;  ///< By domain and name.

    /// Visits every graph, at any depth.
    void for_each_graph(const std::function<void(const Subgraph&)>& visit) const;
    void for_each_node(const std::function<void(const Node&)>& visit) const;
};

/// Whether the bytes start as an ONNX file does.
bool starts_as_onnx(std::string_view bytes);

/// Fails with SCONCE_ERROR_MODEL for a file that is cut off or damaged.
Model parse_model(std::string_view bytes, const std::string& name);

/// Finds a graph's nodes and constants by the names of their tensors. The graph must outlive it.
class GraphIndex {
public:
    explicit GraphIndex(const Subgraph& graph);

    /// Each gives null if there is none.
    const Node* maker(Name tensor) const;
    const Constant* constant(Name tensor) const;

private:
    std::unordered_map<Name, const Node*> makers_;
    std::unordered_map<Name, const Constant*> constants_;
};

}  // namespace sconce::onnx
