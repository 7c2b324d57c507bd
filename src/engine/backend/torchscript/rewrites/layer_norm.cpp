// Layer norm in one pass, with the sum before it if nothing else reads that.
#include "torchscript/rewrites/rewrites.hpp"

namespace sconce::rewrites {

Matches match_layer_norm(const Step& step, const RewriteTarget& target) {
    if (!target.gpu || !step.is({"aten::layer_norm"})) return {};
    const Operand& weight = step["weight"];
    const Operand& bias = step["bias"];
    const std::optional<double> width = step["normalized_shape"].number();
    const std::optional<double> epsilon = step["eps"].number();
    if (!width || !epsilon || weight.weights != Shape{static_cast<std::int64_t>(*width)} ||
        bias.weights != weight.weights)
        return {};
    const NormPlan plan{&weight, &bias, static_cast<float>(*epsilon)};
    Matches matches{{{&step}, {step.input(0)}, plan}};
    const Step* sum = step.input(0)->producer;
    if (sum != nullptr && sum->is({"aten::add"}) && sum->input(0)->is_tensor &&
        residual_of(*sum, sum->input(0)) != nullptr)
        matches.insert(matches.begin(), {{sum, &step}, {sum->input(0), sum->input(1)}, plan});
    return matches;
}

}  // namespace sconce::rewrites
