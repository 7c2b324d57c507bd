// A scripted interpolate() branches on its input's rank, and a scripted U-Net takes its skips from a list. Either hides
// from the rewrites that an upsampling goes straight into a concatenation.
#include <torch/csrc/jit/passes/constant_propagation.h>
#include <torch/csrc/jit/passes/dead_code_elimination.h>
#include <torch/csrc/jit/passes/peephole_non_tensor.h>

#include "torchscript/graph.hpp"

namespace sconce {
namespace {

using torch::jit::Use;
using torch::jit::Value;

/// Whether it comes from a 2-D convolution, by operators that keep the rank.
bool is_feature_map(const Value* value) {
    const Node* node = value->node();
    while (is_any_of(
        node, {"aten::relu", "aten::relu_", "aten::silu", "aten::silu_", "aten::leaky_relu", "aten::leaky_relu_",
               "aten::gelu", "aten::batch_norm", "aten::group_norm", "aten::add_", "aten::add", "aten::max_pool2d"}))
        node = node->input(0)->node();
    return is_any_of(node, {"aten::conv2d"});
}

/// Takes a feature map that may be upsampled as images for [N, C, H, W]. That upsampling refuses any other rank.
bool settle_ranks(JitGraph& graph) {
    const auto upsamples = [](const Use& use) { return is_any_of(use.user, {"aten::upsample_nearest2d"}); };
    bool changed = false;
    for (Node* node : all_nodes(graph.block())) {
        if (node->kind() != c10::aten::dim || !is_feature_map(node->input()) ||
            std::ranges::none_of(node->input()->uses(), upsamples))
            continue;
        const torch::jit::WithInsertPoint before(node);
        node->output()->replaceAllUsesWith(graph.insertConstant(4));
        node->destroy();
        changed = true;
    }
    return changed;
}

/// Does the first thing that happens to a new list, if that is sure to happen and needs no tensor's values.
bool settle_first_use(Node* list) {
    const torch::jit::use_list& uses = list->output()->uses();
    const auto first =
        std::ranges::min_element(uses, [](const Use& a, const Use& b) { return a.user->isBefore(b.user); });
    if (first == uses.end() || first->offset != 0 || first->user->owningBlock() != list->owningBlock()) return false;
    Node* user = first->user;
    const std::int64_t length = std::ssize(list->inputs());
    if (user->kind() == c10::aten::append && !user->output()->hasUses()) {
        list->moveBefore(user);
        list->addInput(user->input(1));
    } else if (user->kind() == c10::aten::len) {
        const torch::jit::WithInsertPoint before(user);
        user->output()->replaceAllUsesWith(list->owningGraph()->insertConstant(length));
    } else if (user->kind() == c10::aten::pop || user->kind() == c10::aten::__getitem__) {
        const std::optional<c10::IValue> given = torch::jit::toIValue(user->input(1));
        if (!given || given->toInt() < -length || given->toInt() >= length) return false;
        const auto index = static_cast<std::size_t>((given->toInt() + length) % length);
        user->output()->replaceAllUsesWith(list->input(index));
        if (user->kind() == c10::aten::pop) list->removeInput(index);
    } else {
        return false;
    }
    user->destroy();
    return true;
}

bool settle_lists(JitGraph& graph) {
    std::vector<Node*> lists = all_nodes(graph.block());
    std::erase_if(lists, [](const Node* node) { return node->kind() != c10::prim::ListConstruct; });
    bool changed = false;
    for (Node* list : lists) {
        while (settle_first_use(list)) changed = true;
    }
    return changed;
}

/// interpolate() repeats its factor for each axis in a loop, which becomes that many appends.
bool settle_loops(JitGraph& graph) {
    constexpr std::int64_t most_axes = 3;
    std::vector<Node*> loops = all_nodes(graph.block());
    std::erase_if(loops, [](const Node* node) { return node->kind() != c10::prim::Loop || !node->outputs().empty(); });
    bool changed = false;
    for (Node* loop : loops) {
        torch::jit::Block* body = loop->blocks()[0];
        const std::vector<Node*> steps = all_nodes(body);
        const std::optional<std::int64_t> turns = torch::jit::constant_as<std::int64_t>(loop->input(0));
        if (!turns || *turns > most_axes || torch::jit::constant_as<bool>(loop->input(1)) != true ||
            torch::jit::constant_as<bool>(body->outputs()[0]) != true || body->inputs()[0]->hasUses() ||
            steps.size() != 1 || steps[0]->kind() != c10::aten::append)
            continue;
        for (std::int64_t turn = 0; turn < *turns; ++turn)
            graph.createClone(steps[0], [](Value* same) { return same; })->insertBefore(loop);
        loop->destroy();
        changed = true;
    }
    return changed;
}

}  // namespace

void straighten_decoder(const std::shared_ptr<JitGraph>& graph) {
    const auto is_hidden = [&](const Node* node) {
        return is_any_of(node, {"aten::upsample_nearest2d"}) && node->owningBlock() != graph->block();
    };
    if (std::ranges::none_of(all_nodes(graph->block()), is_hidden)) return;
    std::shared_ptr<JitGraph> changing = graph;  // as the passes take it
    // Each step that is settled leaves the graph, so this ends.
    for (bool changed = true; changed;) {
        changed = settle_ranks(*graph);
        changed |= settle_loops(*graph);
        changed |= settle_lists(*graph);
        torch::jit::ConstantPropagationImmutableTypes(changing);
        torch::jit::PeepholeOptimizeNonTensor(graph);
        torch::jit::ConstantPropagationImmutableTypes(changing);
    }
    torch::jit::EliminateDeadCode(graph);
}

}  // namespace sconce
