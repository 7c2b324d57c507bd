// A linear layer with its bias, residual and activation, which on the CPU is a 1 x 1 convolution.
#include "cpu/layer.hpp"
#include "torchscript/rewrites/rewrites.hpp"

namespace sconce::rewrites {

Matches match_linear(const Step& step, const RewriteTarget& target) {
    if (!step.is({"aten::linear"}) || (!target.gpu && target.routines == nullptr)) return {};
    const Operand& weight = step["weight"];
    const Operand& bias = step["bias"];
    if (!weight.weights || weight.weights->size() != 2) return {};
    const Shape& shape = *weight.weights;
    if ((!bias.is_none && bias.weights != Shape{shape[0]}) ||
        (!target.gpu && !cpu::Layer::can_hold(shape[0], shape[1])))
        return {};
    return with_epilogues(step, {.weight = &weight, .bias = &bias, .linear = true});
}

}  // namespace sconce::rewrites
