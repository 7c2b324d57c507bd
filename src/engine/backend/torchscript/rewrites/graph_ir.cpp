#include "torchscript/rewrites/graph_ir.hpp"

#include <algorithm>

namespace sconce::rewrites {
namespace {

/// As ReLU does after a convolution: it changes only a new tensor, which nothing else can reach.
bool writes_privately(const Step& step) {
    const Step* source = step.in_place ? step.input(0)->producer : nullptr;
    return source != nullptr && source->only_user() == &step &&
           source->is({"aten::conv2d", "aten::convolution", "aten::linear", "aten::batch_norm"});
}

}  // namespace

bool Step::is(std::initializer_list<std::string_view> kinds) const {
    return std::find(kinds.begin(), kinds.end(), kind) != kinds.end();
}

const Operand& Step::operator[](std::string_view name) const {
    static const Operand absent{.is_none = true, .is_constant = true};
    const auto found = std::find_if(inputs.begin(), inputs.end(), [&](const auto& one) { return one.first == name; });
    return found != inputs.end() ? *found->second : absent;
}

const Step* Step::only_user() const {
    return output != nullptr && output->users.size() == 1 ? output->users[0] : nullptr;
}

bool can_join(const Steps& steps) {
    const auto is_member = [&](const Step* step) { return std::find(steps.begin(), steps.end(), step) != steps.end(); };
    const Step* step = steps.front();
    for (const Step* member : steps) {
        for (; step != member; step = step->next) {
            if (step == nullptr || (step->has_effects && !writes_privately(*step))) return false;
        }
        if (member->output == nullptr || (member != steps.back() && !is_member(member->only_user()))) return false;
        if (member->in_place ? !is_member(member->input(0)->producer) : member->has_effects) return false;
        step = step->next;
    }
    return true;
}

}  // namespace sconce::rewrites
