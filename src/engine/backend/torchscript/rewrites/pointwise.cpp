// A chain of pointwise operators as one pass over memory.
#include <algorithm>

#include "torchscript/rewrites/rewrites.hpp"

namespace sconce::rewrites {
namespace {

/// What `step` does to `value`. Another tensor that it reads joins `inputs`.
std::optional<Link> link_of(const Step& step, const Operand* value, std::vector<const Operand*>& inputs) {
    if (const auto function = nonlinearity_of(step)) return Link{.operation = Link::apply, .function = *function};
    if (step.is({"aten::neg"})) return Link{.operation = Link::multiply, .number = -1};

    const bool is_sum = step.is({"aten::add", "aten::sub", "aten::rsub"}) && step["alpha"].number() == 1.0;
    const bool is_product = step.is({"aten::mul", "aten::div"}) && step.inputs.size() == 2;
    if (!is_sum && !is_product) return {};
    const bool leads = step.input(0) == value;
    Link link{.operation = step.is({"aten::add"}) ? Link::add : Link::multiply};
    if (step.is({"aten::div"})) link.operation = leads ? Link::divide : Link::divide_into;
    if (step.is({"aten::sub", "aten::rsub"}))
        link.operation = leads == step.is({"aten::sub"}) ? Link::subtract : Link::subtract_from;

    const Operand* other = step.input(leads ? 1 : 0);
    if (const auto number = other->number()) {
        link.number = static_cast<float>(*number);
        return link;
    }
    if (!other->is_tensor || inputs.size() == most_sources) return {};
    link.source = static_cast<int>(inputs.size());
    inputs.push_back(other);
    return link;
}

}  // namespace

Matches match_pointwise(const Step& step, const RewriteTarget& target) {
    // In FP32 on the CPU, one value at a time would be slower than LibTorch's vector code.
    if ((!target.gpu && target.routines == nullptr) || step.inputs.empty()) return {};
    const Operand* value = step.input(step.input(0)->is_constant && step.inputs.size() > 1 ? 1 : 0);
    if (!value->is_tensor || value->is_constant) return {};

    Matches matches;
    Match match{{}, {value}};
    PointwisePlan plan;
    for (const Step* next = &step; next != nullptr && plan.links.size() < most_links; next = next->only_user()) {
        const auto link =
            next->output != nullptr && next->output->is_tensor ? link_of(*next, value, match.inputs) : std::nullopt;
        if (!link) break;
        plan.links.push_back(*link);
        match.steps.push_back(next);
        match.plan = plan;
        if (plan.links.size() > 1) matches.push_back(match);
        value = next->output;
    }
    std::ranges::reverse(matches);
    return matches;
}

}  // namespace sconce::rewrites
