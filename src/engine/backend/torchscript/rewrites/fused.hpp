// The operators that the rewrites put into a graph.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/core/ivalue.h>

#include <map>

#include "torchscript/rewrites/rewrites.hpp"

namespace sconce::rewrites {

/// Takes a match's inputs, which it may move from.
using Operator = std::function<at::Tensor(std::span<c10::IValue> inputs)>;

// A graph does not tell the types and shapes of its tensors. So each operator is given the steps that it stands for as
// `plain`, and leaves to them whatever inputs it was not made for.

/// Makes the layers of one network. Those with the same weights share them.
class Layers {
public:
    Layers(c10::Device device, const RewriteTarget& target) : device_(device), target_(target) {}

    /// `plain` is only the ending, and takes the layer's output in place of its input.
    Operator make(const LayerPlan& plan, const at::Tensor& weight, const at::Tensor& bias, const Operator& plain);

private:
    c10::Device device_;
    RewriteTarget target_;
    std::map<std::vector<std::intptr_t>, std::shared_ptr<const void>> made_;
};

Operator make_operator(const PointwisePlan& plan, const RewriteTarget& target, const Operator& plain);
Operator make_operator(const ConcatPlan& plan, const RewriteTarget& target, const Operator& plain);
Operator make_operator(const PoolPlan& plan, const RewriteTarget& target, const Operator& plain);

}  // namespace sconce::rewrites
