// Which operator each of a graph's outputs ends in. Whatever is not certain is unknown.
#include <set>
#include <unordered_map>

#include "torchscript/graph.hpp"

namespace sconce {
namespace {

using torch::jit::Value;
using Source = OutputFacts::Source;

bool is_constant(const Value* value) { return value->node()->kind() == c10::prim::Constant; }

bool only_moves_values(const Node* node) {
    return is_any_of(node, {"aten::view",       "aten::reshape",   "aten::permute",       "aten::transpose",
                            "aten::t",          "aten::movedim",   "aten::flatten",       "aten::unflatten",
                            "aten::squeeze",    "aten::unsqueeze", "aten::contiguous",    "aten::clone",
                            "aten::detach",     "aten::cpu",       "aten::slice",         "aten::select",
                            "aten::narrow",     "aten::expand",    "aten::flip",          "aten::dropout",
                            "aten::dequantize", "aten::repeat",    "aten::pixel_shuffle", "aten::feature_dropout"});
}

bool blends_values(const Node* node) {
    return std::string_view(node->kind().toQualString()).starts_with("aten::upsample_") ||
           is_any_of(node, {"aten::__interpolate", "aten::mean", "aten::adaptive_avg_pool2d", "aten::avg_pool2d",
                            "aten::adaptive_max_pool2d", "aten::max_pool2d", "aten::amax"});
}

bool is_layer(const Node* node) {
    if (is_any_of(node, {"quantized::linear", "quantized::linear_dynamic", "quantized::conv2d"})) return true;
    return is_any_of(node, {"aten::linear", "aten::matmul", "aten::mm", "aten::conv1d", "aten::conv2d", "aten::conv3d",
                            "aten::convolution", "aten::_convolution", "aten::_convolution_mode",
                            "aten::conv_transpose2d"}) &&
           is_constant(node->input(1));
}

bool selects(const Node* node) {
    return is_any_of(node, {"aten::gt", "aten::ge", "aten::lt", "aten::le", "aten::index", "aten::masked_select"}) &&
           node->input(0)->type()->cast<c10::TensorType>();
}

bool casts_to_whole_numbers(const Node* node) {
    const auto type = constant_argument(node, "dtype");
    if (!type) return node->hasNamedInput("dtype") || node->hasNamedInput("other");
    return type->isInt() && !c10::isFloatingType(type->toScalarType());
}

class Tracer {
public:
    Source source_of(const Value* value) {
        constexpr int deepest = 200;
        if (const auto known = known_.find(value); known != known_.end()) return known->second;
        if (depth_ == deepest || is_overwritten(value)) return Source::unknown;
        ++depth_;
        const Source source = made_by(value->node(), value->offset());
        --depth_;
        return known_[value] = source;
    }

private:
    Source common_source(c10::ArrayRef<const Value*> values) {
        std::set<Source> sources;
        for (const Value* value : values) {
            // A branch that raises an error gives nothing.
            if (value->node()->kind() != c10::prim::Uninitialized) sources.insert(source_of(value));
        }
        return sources.size() == 1 ? *sources.begin() : Source::unknown;
    }

    Source made_by(const Node* node, std::size_t place) {
        if (node->kind() == c10::prim::If)
            return common_source({node->blocks()[0]->outputs()[place], node->blocks()[1]->outputs()[place]});
        if (node->inputs().empty()) return Source::unknown;
        const Value* first = node->input(0);
        if (is_any_of(node, {"aten::softmax", "aten::_softmax", "aten::special_softmax"})) return Source::softmax;
        if (is_any_of(node, {"aten::log_softmax", "aten::_log_softmax"})) return Source::log_softmax;
        if (is_any_of(node, {"aten::sigmoid", "aten::special_expit"})) return Source::sigmoid;
        if (is_any_of(node, {"aten::sigmoid_"})) return is_overwritten(first, node) ? Source::unknown : Source::sigmoid;
        if (is_any_of(node, {"aten::argmax"}) || (is_any_of(node, {"aten::max"}) && place == 1)) return Source::argmax;
        if (is_any_of(node, {"aten::cat", "aten::concat", "aten::stack"})) {
            const bool is_plain_list = first->node()->kind() == c10::prim::ListConstruct && first->uses().size() == 1;
            return is_plain_list ? common_source(first->node()->inputs()) : Source::unknown;
        }
        return place == 0 ? after(node, source_of(first)) : Source::unknown;
    }

    /// What an operator makes of a first input from `before`.
    Source after(const Node* node, Source before) {
        if (only_moves_values(node)) return before;
        if (is_any_of(node, {"aten::to"}))
            return before == Source::argmax || !casts_to_whole_numbers(node) ? before : Source::unknown;
        if (blends_values(node)) {
            const bool picks = std::string_view(node->kind().toQualString()).find("nearest") != std::string_view::npos;
            return before != Source::argmax || picks ? before : Source::unknown;
        }
        // A filter that smooths probabilities gives probabilities.
        if (is_layer(node))
            return before == Source::unknown || before == Source::linear ? Source::linear : Source::unknown;
        if (is_any_of(node, {"aten::exp"}) && before == Source::log_softmax) return Source::softmax;
        if (before != Source::linear) return Source::unknown;
        const bool sums = is_any_of(node, {"aten::add", "aten::sub"});
        const bool stays_linear =
            is_any_of(node, {"aten::batch_norm"}) ||
            ((sums || is_any_of(node, {"aten::mul", "aten::div"})) && is_constant(node->input(1))) ||
            (sums && source_of(node->input(1)) == Source::linear);
        return stays_linear ? Source::linear : Source::unknown;
    }

    std::unordered_map<const Value*, Source> known_;
    int depth_ = 0;
};

/// What a container holds when it is returned, if the graph shows that.
std::optional<std::vector<const Value*>> members_of(const Value* container) {
    const Node* node = container->node();
    std::vector<const Value*> members(node->inputs().begin(), node->inputs().end());
    if (node->kind() == c10::prim::TupleConstruct) return members;
    if (node->kind() == c10::prim::ListConstruct && container->uses().size() == 1) return members;
    if (node->kind() != c10::prim::DictConstruct && !(is_any_of(node, {"aten::dict"}) && members.empty()))
        return std::nullopt;

    std::vector<const Node*> entries;
    for (const torch::jit::Use& use : container->uses()) {
        const bool adds = is_any_of(use.user, {"aten::_set_item"}) && use.offset == 0;
        if (adds && use.user->owningBlock() == node->owningBlock()) entries.push_back(use.user);
    }
    if (entries.size() + 1 != container->uses().size()) return std::nullopt;
    std::ranges::sort(entries, [](const Node* a, const Node* b) { return a->isBefore(b); });
    for (const Node* entry : entries) members.insert(members.end(), {entry->input(1), entry->input(2)});
    std::set<std::string> keys;
    std::vector<const Value*> values;
    for (std::size_t i = 0; i < members.size(); i += 2) {
        const auto key = torch::jit::toIValue(members[i]);
        if (!key || !keys.insert(c10::str(*key)).second) return std::nullopt;
        values.push_back(members[i + 1]);
    }
    return values;
}

/// Goes as flatten() does. Returns whether the graph shows every output.
bool add_outputs(const Value* value, Tracer& tracer, std::vector<OutputFacts>& outputs) {
    const c10::TypePtr& type = value->type();
    if (value->mustBeNone() || type->cast<c10::StringType>()) return true;
    if (type->cast<c10::TensorType>()) {
        outputs.push_back({tracer.source_of(value)});
        return true;
    }
    if (type->isSubtypeOf(*c10::NumberType::get()) || type->cast<c10::BoolType>()) {
        outputs.emplace_back();
        return true;
    }
    const auto members = members_of(value);
    return members &&
           std::ranges::all_of(*members, [&](const Value* one) { return add_outputs(one, tracer, outputs); });
}

}  // namespace

std::vector<OutputFacts> output_facts(JitGraph& graph) {
    Tracer tracer;
    std::vector<OutputFacts> outputs;
    if (!add_outputs(graph.outputs()[0], tracer, outputs)) outputs.clear();
    return outputs;
}

bool ends_in_selection(JitGraph& graph) {
    const std::vector<Node*> nodes = all_nodes(graph.block());
    const auto first = std::ranges::find_if(nodes, selects);
    return first != nodes.end() && std::none_of(first, nodes.end(), is_layer);
}

std::shared_ptr<JitGraph> with_witnesses(JitGraph& graph) {
    std::shared_ptr<JitGraph> copy = graph.copy();
    std::vector<Value*> values{copy->outputs()[0]};
    for (Node* node : copy->nodes()) {
        if (selects(node)) values.push_back(node->input(0));
    }
    copy->return_node()->replaceInput(0, copy->appendNode(copy->createTuple(values))->output());
    return copy;
}

}  // namespace sconce
