// A convolution with its bias, residual and activation.
#include "cpu/layer.hpp"
#include "torchscript/rewrites/rewrites.hpp"

namespace sconce::rewrites {

Matches match_convolution(const Step& step, const RewriteTarget& target) {
    if (!step.is({"aten::conv2d", "aten::convolution", "aten::_convolution_mode"}) ||
        (!target.gpu && target.routines == nullptr))
        return {};
    if (step.is({"aten::convolution"}) && step["transposed"].number() != 0.0) return {};
    const Operand& weight = step["weight"];
    const Operand& bias = step["bias"];
    if (!weight.weights || weight.weights->size() != 4) return {};
    const Shape& shape = *weight.weights;
    if (!bias.is_none && bias.weights != Shape{shape[0]}) return {};
    const auto windows = windows_of(step, static_cast<double>(shape[2]), static_cast<double>(shape[3]));
    const std::optional<double> groups = step["groups"].number();
    const bool depthwise = groups != 1.0 && groups == static_cast<double>(shape[0]) && shape[1] == 1;
    const bool divides =
        groups >= 1.0 && *groups <= static_cast<double>(shape[0]) && shape[0] % static_cast<std::int64_t>(*groups) == 0;
    if (!windows || !divides) return {};

    LayerPlan plan{.weight = &weight,
                   .bias = &bias,
                   .depthwise = depthwise,
                   .groups = depthwise ? 1 : static_cast<int>(*groups),
                   .down = windows->first,
                   .across = windows->second};
    if (!target.gpu) {
        if (!cpu::Layer::can_hold(shape[0], shape[1] * plan.groups)) return {};
        plan.winograd = target.winograd && plan.groups == 1 &&
                        cpu::Layer::suits_winograd(static_cast<int>(shape[1]), plan.down, plan.across);
    }
    return with_epilogues(step, plan);
}

}  // namespace sconce::rewrites
