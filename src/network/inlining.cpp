#include <torch/csrc/jit/runtime/custom_operator.h>

#include "network/graph.hpp"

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

}  // namespace

void finish_inlining(JitGraph& graph, torch::jit::Function& forward) {
    inline_forks(graph);
    // Freezing deletes the helper methods that it inlines, but leaves pointers to them in each node's call stack,
    // which the interpreter follows on any error.
    for (Node* node : all_nodes(graph.block())) {
        node->setCallStack(c10::make_intrusive<torch::jit::InlinedCallStack>(&forward, node->sourceRange()));
    }
}

}  // namespace sconce
