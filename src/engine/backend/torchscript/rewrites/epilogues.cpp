// What a layer can do to its sums before it writes them: add a residual, and apply a function.
#include <algorithm>

#include "torchscript/rewrites/rewrites.hpp"

namespace sconce::rewrites {
namespace {

std::optional<Nonlinearity> clamp_between(const Operand& low, const Operand& high) {
    if (!(low.is_none || low.number()) || !(high.is_none || high.number()) || low.is_tensor || high.is_tensor)
        return {};
    const auto least = static_cast<float>(low.number().value_or(-INFINITY));
    const auto most = static_cast<float>(high.number().value_or(INFINITY));
    return least <= most ? std::optional(Nonlinearity{Nonlinearity::clamp, least, most}) : std::nullopt;
}

}  // namespace

const Operand* residual_of(const Step& step, const Operand* sum) {
    if (!step.is({"aten::add"}) || step["alpha"].number() != 1.0) return nullptr;
    const Operand* other = step.input(step.input(0) == sum ? 1 : 0);
    return other->is_tensor && !other->number() ? other : nullptr;
}

std::optional<Nonlinearity> nonlinearity_of(const Step& step) {
    constexpr std::pair<std::string_view, Nonlinearity> simple[] = {{"aten::relu", {Nonlinearity::relu}},
                                                                    {"aten::relu6", {Nonlinearity::clamp, 0, 6}},
                                                                    {"aten::sigmoid", {Nonlinearity::sigmoid}},
                                                                    {"aten::silu", {Nonlinearity::silu}},
                                                                    {"aten::hardsigmoid", {Nonlinearity::hardsigmoid}},
                                                                    {"aten::hardswish", {Nonlinearity::hardswish}}};
    if (step.inputs.empty() || !step.input(0)->is_tensor) return {};
    for (const auto& [kind, function] : simple) {
        if (step.kind == kind) return function;
    }
    if (step.is({"aten::gelu"}) && step["approximate"].text == "none") return Nonlinearity{Nonlinearity::gelu};
    if (step.is({"aten::hardtanh"})) return clamp_between(step["min_val"], step["max_val"]);
    if (step.is({"aten::clamp", "aten::clamp_min", "aten::clamp_max"})) return clamp_between(step["min"], step["max"]);
    if (const auto slope = step["negative_slope"].number(); slope && step.is({"aten::leaky_relu"}))
        return Nonlinearity{Nonlinearity::leaky_relu, static_cast<float>(*slope)};
    return {};
}

Matches with_epilogues(const Step& layer, LayerPlan plan) {
    Match match{{&layer}, {layer.input(0)}, plan};
    Matches matches{match};
    while (const Step* next = match.steps.back()->only_user()) {
        const Operand* sum = match.steps.back()->output;
        const bool has_function = plan.epilogue.function.kind != Nonlinearity::none;
        const auto function = nonlinearity_of(*next);
        if (const Operand* residual = residual_of(*next, sum); residual != nullptr && match.inputs.size() == 1) {
            match.inputs.push_back(residual);
            plan.has_residual = true;
            plan.epilogue.residual_last = has_function;
        } else if (function && !has_function) {
            plan.epilogue.function = *function;
        } else {
            break;
        }
        match.steps.push_back(next);
        match.plan = plan;
        matches.push_back(match);
    }
    std::ranges::reverse(matches);
    return matches;
}

}  // namespace sconce::rewrites
