// Independent branches, such as a detector's heads. Small layers leave most of a GPU idle, so they may run at once.
#include <algorithm>

#include "base/error.hpp"
#include "torchscript/rewrites/fused_node.hpp"

namespace sconce::rewrites {
namespace {

/// Convolutions, each of which alone reads the one before.
using Branch = std::vector<Node*>;

bool is_link(const Node* node) {
    const auto fused = fused_of(node);
    return fused && fused->name == "sconce::convolution" && node->inputs().size() == 1;
}

bool has_effects(const Node* node) {
    return !node->blocks().empty() || node->hasSideEffects() ||
           (node->maybeSchema() != nullptr && node->schema().is_mutable());
}

std::vector<Branch> branches_in(JitGraph& graph) {
    std::vector<Branch> branches;
    for (Node* node : graph.nodes()) {
        if (!is_link(node)) continue;
        const auto leads_here = [&](const Branch& branch) { return branch.back()->output() == node->input(); };
        const auto before = std::ranges::find_if(branches, leads_here);
        (before != branches.end() && node->input()->uses().size() == 1 ? *before : branches.emplace_back())
            .push_back(node);
    }
    return branches;
}

/// The first of `later`, and those others that could run in its place: their inputs are there, and will not change.
std::vector<Branch> group_from(std::span<const Branch> later) {
    Node* anchor = later[0][0];
    std::vector<Branch> group{later[0]};
    const Node* passed = anchor;
    for (const Branch& branch : later.subspan(1)) {
        for (; passed != branch[0]; passed = passed->next()) {
            if (has_effects(passed)) return group;
        }
        const Node* source = branch[0]->input()->node();
        if (source->kind() == c10::prim::Param || source->isBefore(anchor)) group.push_back(branch);
    }
    return group;
}

/// A group's layers, as one operator.
struct Branches {
    std::vector<std::vector<Operator>> chains;
    bool at_once;

    c10::IValue operator()(std::span<c10::IValue> inputs) const {
        std::vector<at::Tensor> outputs(chains.size());
        std::vector<std::function<void()>> parts(chains.size());
        for (std::size_t i = 0; i < chains.size(); ++i) {
            parts[i] = [&, i] {
                c10::IValue value = inputs[i];  // a copy, so that the input outlives every branch
                for (const Operator& layer : chains[i]) value = layer({&value, 1});
                outputs[i] = std::move(value).toTensor();
            };
        }
        if (at_once) {
            Stream::current().side_by_side(parts);
        } else {
            for (const std::function<void()>& part : parts) part();
        }
        return outputs;
    }
};

Forms forms_of(const std::vector<Branch>& group, int number) {
    std::vector<std::vector<Operator>> chains;
    for (const Branch& branch : group) {
        std::vector<Operator>& chain = chains.emplace_back();
        for (const Node* node : branch) chain.push_back(fused_of(node)->run);
    }
    Forms forms{cat("branches ", number), Branches{chains, false}, {}, false};
    forms.own.push_back({"side_by_side", Branches{chains, true}});
    return forms;
}

void replace(JitGraph& graph, const std::vector<Branch>& group, Operator run) {
    Node* node = create_fused(graph, "sconce::branches", std::move(run), true)->copyMetadata(group[0][0]);
    for (const Branch& branch : group) node->addInput(branch[0]->input());
    node->insertBefore(group[0][0]);
    Node* outputs = graph.createListUnpack(node->output(), group.size())->insertAfter(node);
    for (std::size_t i = 0; i < group.size(); ++i) {
        group[i].back()->output()->replaceAllUsesWith(outputs->output(i));
        std::for_each(group[i].rbegin(), group[i].rend(), std::mem_fn(&Node::destroy));
    }
}

}  // namespace

int gather_branches(JitGraph& graph, const std::function<Operator(Forms)>& choose) {
    // The widest group goes first, or an earlier layer would take some of its branches.
    for (int groups = 0;; ++groups) {
        const std::vector<Branch> branches = branches_in(graph);
        std::vector<Branch> widest;
        for (std::size_t first = 0; first < branches.size(); ++first) {
            if (std::vector<Branch> group = group_from(std::span(branches).subspan(first));
                group.size() > widest.size())
                widest = std::move(group);
        }
        if (widest.size() < 2) return groups;
        replace(graph, widest, choose(forms_of(widest, groups)));
    }
}

}  // namespace sconce::rewrites
