#include "base/error.hpp"
#include "torchscript/graph.hpp"

namespace sconce {
namespace {

bool is_set(const Node* node, const std::string& argument) {
    const auto value = constant_argument(node, argument);
    return value && value->isBool() && value->toBool();
}

bool is_active_dropout(const Node* node) {
    if (std::string_view(node->kind().toQualString()).find("dropout") == std::string_view::npos) return false;
    const auto share = constant_argument(node, "p");
    return is_set(node, "train") && !(share && share->isDouble() && share->toDouble() == 0);
}

/// Without running statistics, batch norm carries the flag in eval mode too.
bool trains_statistics(const Node* node) {
    return node->kind() == c10::aten::batch_norm && is_set(node, "training") &&
           !node->namedInput("running_mean")->mustBeNone();
}

/// Freezing leaves an attribute in place only if forward changes it.
bool touches_state(const Node* node, const torch::jit::Value* self) {
    if (node->kind() != c10::prim::GetAttr && node->kind() != c10::prim::SetAttr) return false;
    const torch::jit::Value* owner = node->input(0);
    while (owner->node()->kind() == c10::prim::GetAttr) owner = owner->node()->input(0);
    return owner == self && (node->kind() == c10::prim::SetAttr || !node->output()->type()->cast<c10::ClassType>());
}

/// What torchvision's detectors work out in their first call, and keep.
bool is_known_cache(const Node* node) {
    const std::string& name = node->s(c10::attr::name);
    const auto owner = node->input(0)->type()->cast<c10::ClassType>();
    return owner && owner->name() && owner->name()->qualifiedName().starts_with("__torch__.torchvision.") &&
           (name == "_has_warned" || name == "cell_anchors" || name == "scales" || name == "map_levels");
}

bool reads_values_on_the_host(const Node* node) {
    return is_any_of(node, {"aten::item", "aten::cpu", "prim::tolist", "aten::nonzero", "aten::masked_select",
                            "aten::equal", "aten::_unique2", "aten::unique_consecutive", "torchvision::nms"}) ||
           (is_any_of(node, {"aten::Bool"}) && node->input(0)->type()->cast<c10::TensorType>());
}

/// A trace holds a tensor that is no buffer as a constant, and writes to it all the same.
bool is_written_constant(const Node* node) {
    return node->kind() == c10::prim::Constant && node->output()->type()->cast<c10::TensorType>() &&
           is_overwritten(node->output());
}

}  // namespace

bool is_overwritten(const torch::jit::Value* value, const Node* except) {
    std::vector<const torch::jit::Value*> views{value};
    while (!views.empty()) {
        const torch::jit::Value* view = views.back();
        views.pop_back();
        for (const auto& [user, place] : view->uses()) {
            const c10::FunctionSchema* schema = user->maybeSchema();
            const c10::AliasInfo* alias = schema != nullptr && place < schema->arguments().size()
                                              ? schema->arguments()[place].alias_info()
                                              : nullptr;
            if (alias != nullptr && alias->isWrite() && user != except) return true;
            if ((alias != nullptr && !is_set(user, "copy")) || user->kind() == c10::prim::ListUnpack)
                views.insert(views.end(), user->outputs().begin(), user->outputs().end());
        }
    }
    return false;
}

void refuse_training_mode(JitGraph& graph, const std::string& name) {
    for (const Node* node : all_nodes(graph.block())) {
        if (!is_active_dropout(node) && !trains_statistics(node)) continue;
        fail(SCONCE_ERROR_MODEL, name, " was saved in training mode: its ", node->kind().toUnqualString(),
             " is active, so its answers would vary. Call model.eval() before tracing it");
    }
}

void audit(JitGraph& graph, NetworkFacts& facts) {
    facts.only_caches = true;
    for (const Node* node : all_nodes(graph.block())) {
        const std::string_view kind = node->kind().toQualString();
        if (kind.starts_with("quantized::") || kind.starts_with("aten::quantize_per"))
            facts.cpu_only = "it is quantised";
        if (lower_case(kind).find("mkldnn") != std::string::npos)
            facts.cpu_only = "it was optimised for the CPU before it was saved";
        if (facts.capture_obstacle.empty() && reads_values_on_the_host(node)) {
            facts.capture_obstacle = cat("it reads a tensor's values on the host, in ", kind);
        }
        const bool in_attribute = touches_state(node, graph.inputs()[0]);
        if (!in_attribute && !is_written_constant(node)) continue;
        facts.keeps_state = true;
        facts.only_caches &= in_attribute && is_known_cache(node);
    }
    if (facts.keeps_state && (facts.capture_obstacle.empty() || !facts.only_caches))
        facts.capture_obstacle = "it keeps state between calls";
}

}  // namespace sconce
