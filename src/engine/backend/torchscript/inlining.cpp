#include <torch/csrc/jit/passes/inliner.h>
#include <torch/csrc/jit/runtime/custom_operator.h>

#include "torchscript/graph.hpp"

namespace sconce {
namespace {

void complete(torch::jit::Stack& stack) {
    auto future = c10::make_intrusive<c10::ivalue::Future>(stack.back().type());
    future->markCompleted(std::move(stack.back()));
    stack.back() = std::move(future);
}

/// Other threads would have neither the lane's stream nor its pool. The future stays, because it may go into a list.
void inline_forks(JitGraph& graph) {
    static const torch::jit::RegisterOperators completed({
        torch::jit::Operator("sconce::completed(t value) -> Future(t)", complete, c10::AliasAnalysisKind::CONSERVATIVE),
    });
    for (Node* node : all_nodes(graph.block())) {
        if (node->kind() != c10::prim::fork) continue;
        JitGraph& forked = *node->g(c10::attr::Subgraph);
        inline_forks(forked);
        const torch::jit::WithInsertPoint before(node);
        Node* future = graph.create(c10::Symbol::fromQualString("sconce::completed"),
                                    torch::jit::insertGraph(graph, forked, node->inputs()));
        node->output()->replaceAllUsesWith(graph.insertNode(future)->output()->setType(node->output()->type()));
        node->destroy();
    }
}

/// Saving turns a trace's Python numbers into tensors, which widen what they meet: integers times 0.5 become doubles.
/// PyTorch's executor turns them back in these four operators, before it computes anything.
void restore_numbers(JitGraph& graph) {
    for (Node* node : all_nodes(graph.block())) {
        const bool sums = is_any_of(node, {"aten::add", "aten::sub"}) && node->inputs().size() == 3;
        const bool scales = is_any_of(node, {"aten::mul", "aten::div"}) && node->inputs().size() == 2;
        if ((!sums && !scales) || !node->input(0)->type()->cast<c10::TensorType>()) continue;
        const auto other = torch::jit::toIValue(node->input(1));
        if (!other || !other->isTensor() || !is_traced_number(other->toTensor()) || is_overwritten(node->input(1)))
            continue;
        const torch::jit::WithInsertPoint before(node);
        node->replaceInput(1, graph.insertConstant(other->toTensor().item()));
    }
}

/// Scripting accepts torch.tensor([1, 0.5]), and then no interpreter can run it. Eager PyTorch reads it as floats.
void unify_number_lists(JitGraph& graph) {
    const auto is_number = [](const torch::jit::Value* value) {
        return value->type()->cast<c10::IntType>() || value->type()->cast<c10::FloatType>();
    };
    for (Node* node : all_nodes(graph.block())) {
        if (!is_any_of(node, {"aten::tensor"})) continue;
        Node* list = node->input(0)->node();
        if (list->kind() != c10::prim::ListConstruct || list->output()->uses().size() != 1 ||
            !list->output()->type()->containedType(0)->cast<c10::UnionType>() ||
            !std::ranges::all_of(list->inputs(), is_number)) {
            continue;
        }
        const torch::jit::WithInsertPoint before(list);
        for (std::size_t i = 0; i < list->inputs().size(); ++i)
            list->replaceInput(i, graph.insert(c10::aten::Float, {list->input(i)}));
        list->output()->setType(c10::ListType::ofFloats());
    }
}

}  // namespace

void prepare_for_freezing(JitGraph& graph) {
    torch::jit::Inline(graph);
    retarget_literals(graph, c10::kCPU);
    restore_numbers(graph);
    unify_number_lists(graph);
    for (Node* node : all_nodes(graph.block())) {
        if (node->kind() == c10::prim::fork) prepare_for_freezing(*node->g(c10::attr::Subgraph));
    }
}

void finish_inlining(JitGraph& graph, torch::jit::Function& forward) {
    inline_forks(graph);
    // Freezing deletes the helper methods that it inlines, but leaves pointers to them in each node's call stack,
    // which the interpreter follows on any error.
    for (Node* node : all_nodes(graph.block())) {
        node->setCallStack(c10::make_intrusive<torch::jit::InlinedCallStack>(&forward, node->sourceRange()));
    }
}

}  // namespace sconce
