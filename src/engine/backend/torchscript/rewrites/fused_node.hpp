// How an Operator stands in a TorchScript graph.
#pragma once

#include "torchscript/graph.hpp"
#include "torchscript/rewrites/fused.hpp"

namespace sconce::rewrites {

/// A fused node's attribute.
struct Fused final : torch::CustomClassHolder {
    Fused(std::string own_name, Operator own_run) : name(std::move(own_name)), run(std::move(own_run)) {}

    std::string name;  ///< For profiles.
    Operator run;
};

/// Null for any other node.
c10::intrusive_ptr<Fused> fused_of(const Node* node);

/// It has no inputs yet, and is in no block. With `gives_list` its one output is a list of tensors.
Node* create_fused(JitGraph& graph, const std::string& name, Operator run, bool gives_list = false);

/// Gathers chains of convolutions that do not depend on each other. `choose` makes the operator of each such group.
/// Returns how many groups there are.
int gather_branches(JitGraph& graph, const std::function<Operator(Forms)>& choose);

}  // namespace sconce::rewrites
