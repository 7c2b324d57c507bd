// Writes a graph anew, node by node. An image in it may exist with its channels first, as the original has it, or last,
// or both. Each form is made from the other only where a node needs it.
#pragma once

#include <deque>
#include <string>
#include <unordered_set>

#include "onnx/model.hpp"

namespace sconce::onnx {

/// All that a node reads, including what the graphs inside it do.
std::vector<Name> reads_of(const Node& node);

std::string integer_attribute(Name key, std::int64_t value);
std::string integers_attribute(Name key, const Integers& values);

class GraphWriter {
public:
    explicit GraphWriter(const Subgraph& graph);

    bool has_last(Name tensor) const { return last_.contains(tensor); }

    /// The name of a tensor of four axes with its channels last.
    Name last(Name tensor);

    /// The tensor as the original has it.
    Name first(Name tensor);

    /// Declares that the tensor exists only with its channels last, under the name that this returns.
    Name make_last(Name tensor, Name name = {});

    Name new_name(Name base);
    void keep(const Node& node);
    void add(Name op, const std::vector<Name>& inputs, const std::vector<Name>& outputs,
             std::string_view attributes = "", Name domain = "");

    /// A list of floats, or of whole numbers.
    Name add_constant(std::string_view data, Type type);

    /// The model `original` with the new graph, which may use operators of `domain`.
    std::string finish(std::string_view original, Name domain);

    /// Whether that graph's first input has its channels last.
    bool takes_channels_last() const { return takes_channels_last_; }

private:
    const Subgraph& graph_;
    std::string fields_;
    std::deque<std::string> names_;
    std::unordered_map<Name, Name> last_;
    std::unordered_set<Name> only_last_, read_;
    bool takes_channels_last_ = false;
};

}  // namespace sconce::onnx
