// Finds the steps after a layer that its kernel can do as it writes: a bias, an activation and a residual sum.
#pragma once

#include <unordered_set>

#include "cpu/routines.hpp"
#include "onnx/model.hpp"

namespace sconce::onnx {

struct Tail {
    std::vector<const Node*> nodes;  ///< The layer, and all that it takes in, in their order.
    std::vector<float> bias;         ///< Of a matrix product that has none of its own.
    cpu::Epilogue epilogue;
    Name residual;  ///< Empty if there is none.

    Name output() const { return nodes.back()->outputs[0]; }
};

class EpilogueFinder {
public:
    /// The graph and its index must outlive it.
    EpilogueFinder(const Subgraph& graph, const GraphIndex& index);

    struct Wanted {
        std::int64_t bias = 0;  ///< Its length, or zero for none.
        bool activation = true;
        std::function<bool(Name)> residual;  ///< Whether that tensor may be one.
    };

    /// No node is given to two layers.
    Tail take_tail(const Node& layer, const Wanted& wanted);

private:
    /// Empty if the tensor is also an output of the graph.
    std::vector<const Node*> readers(Name tensor) const;

    /// The one node that reads the tensor, if it is that operator.
    const Node* only_reader(Name tensor, Name op) const;

    /// The same for an operator whose other input is that number.
    const Node* only_reader(Name tensor, Name op, float operand) const;

    std::optional<float> scalar(Name tensor) const;
    std::optional<Nonlinearity> function_of(const Node& node) const;
    std::vector<const Node*> spelt_out_gelu(Name tensor) const;
    bool take_activation(Tail& tail) const;
    bool take_residual(Tail& tail, const Wanted& wanted) const;

    const GraphIndex& index_;
    std::unordered_map<Name, std::vector<const Node*>> readers_;
    std::unordered_set<const Node*> taken_;
};

}  // namespace sconce::onnx
