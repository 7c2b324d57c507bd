// Describes a TorchScript graph for the rewrites, and puts their operators in place of the steps that they match.
#include <ATen/record_function.h>
#include <torch/csrc/jit/runtime/custom_operator.h>
#include <torch/csrc/jit/runtime/interpreter.h>

#include "cpu/layer.hpp"
#include "torchscript/graph.hpp"
#include "torchscript/rewrites/fused.hpp"

namespace sconce {
namespace rewrites {
namespace {

using torch::jit::Stack;
using torch::jit::Value;

Node* node_of(const Step* step) { return static_cast<Node*>(step->node); }
Value* value_of(const Operand* operand) { return static_cast<Value*>(operand->value); }

void describe_constant(const c10::IValue& constant, Operand& operand) {
    const auto add_number = [&](const c10::IValue& one) {
        if (one.isInt() || one.isDouble() || one.isBool()) operand.numbers.push_back(one.toScalar().toDouble());
    };
    operand.is_constant = true;
    add_number(constant);
    if (constant.isList()) std::ranges::for_each(constant.toListRef(), add_number);
    if (constant.isString()) operand.text = constant.toStringRef();
    if (!constant.isTensor() || !constant.toTensor().defined() || constant.toTensor().layout() != c10::kStrided) return;
    const at::Tensor& tensor = constant.toTensor();
    if (is_traced_number(tensor)) add_number(tensor.item());
    if (tensor.scalar_type() == c10::kFloat) operand.weights = tensor.sizes().vec();
}

class GraphIRBuilder {
public:
    explicit GraphIRBuilder(JitGraph& graph) { add_block(graph.block()); }
    const GraphIR& graph_ir() const { return graph_ir_; }

private:
    void add_block(torch::jit::Block* block) {
        Step* last = nullptr;
        for (Node* node : block->nodes()) {
            Step& step = add_step(node);
            if (last != nullptr) last->next = &step;
            last = &step;
            for (torch::jit::Block* inner : node->blocks()) add_block(inner);
        }
        add_step(block->return_node());
    }

    Step& add_step(Node* node) {
        Step& step = graph_ir_.steps.emplace_back(Step{.kind = node->kind().toQualString(), .node = node});
        const c10::FunctionSchema* schema = node->maybeSchema();
        const bool writes = schema != nullptr && schema->is_mutable();
        step.in_place = writes && step.kind.ends_with('_') && !node->inputs().empty();
        if (step.in_place) step.kind.pop_back();
        step.has_effects = writes || !node->blocks().empty() || node->hasSideEffects();
        for (std::size_t i = 0; i < node->inputs().size(); ++i) {
            Operand& input = operand(node->input(i));
            input.users.push_back(&step);
            const bool named = schema != nullptr && i < schema->arguments().size();
            step.inputs.emplace_back(named ? schema->arguments()[i].name() : "", &input);
        }
        if (node->outputs().size() == 1) {
            operand(node->output()).producer = &step;
            step.output = &operand(node->output());
        }
        return step;
    }

    Operand& operand(Value* value) {
        Operand*& known = operands_[value];
        if (known != nullptr) return *known;
        known = &graph_ir_.operands.emplace_back(Operand{.is_tensor = value->type()->cast<c10::TensorType>() != nullptr,
                                                         .is_none = value->mustBeNone(),
                                                         .value = value});
        if (const auto constant = torch::jit::toIValue(value)) describe_constant(*constant, *known);
        return *known;
    }

    GraphIR graph_ir_;
    std::unordered_map<Value*, Operand*> operands_;
};

/// A copy of the steps, as an operator.
Operator plain_form(std::span<const Step* const> steps, const std::vector<const Operand*>& inputs) {
    const auto graph = std::make_shared<JitGraph>();
    std::unordered_map<Value*, Value*> copies;
    for (const Operand* input : inputs) copies[value_of(input)] = graph->addInput()->setType(value_of(input)->type());
    const std::function<Value*(Value*)> copy_of = [&](Value* value) {
        if (!copies.contains(value)) {
            Value* copy = value->mustBeNone() ? graph->insertNode(graph->createNone())->output()
                                              : graph->insertNode(graph->createClone(value->node(), copy_of))->output();
            copies[value] = copy;
        }
        return copies[value];
    };
    graph->registerOutput(steps.empty() ? graph->inputs()[0] : copy_of(value_of(steps.back()->output)));
    return [code = torch::jit::Code(graph, "plain")](std::span<c10::IValue> given) {
        Stack stack(std::make_move_iterator(given.begin()), std::make_move_iterator(given.end()));
        torch::jit::InterpreterState(code).run(stack);
        return std::move(stack.back()).toTensor();
    };
}

/// A fused node's attribute.
struct Fused final : torch::CustomClassHolder {
    Fused(std::string own_name, Operator own_run) : name(std::move(own_name)), run(std::move(own_run)) {}

    std::string name;
    Operator run;
};

torch::jit::Operation operation_of(const Node* node) {
    const auto fused = c10::static_intrusive_pointer_cast<Fused>(node->ival(c10::attr::value).toCapsule());
    return [fused, count = node->inputs().size()](Stack& stack) {
        RECORD_FUNCTION(fused->name.c_str(), c10::ArrayRef<const c10::IValue>());
        at::Tensor result = fused->run(std::span(stack).last(count));
        torch::jit::drop(stack, count);
        stack.emplace_back(std::move(result));
    };
}

Operator operator_for(const Match& match, const RewriteTarget& target, Layers& layers) {
    const auto make = [&]<class Kind>(const Kind& plan) {
        if constexpr (std::is_same_v<Kind, LayerPlan>) {
            const auto tensor = [](const Operand* one) {
                return one->is_none ? at::Tensor() : torch::jit::toIValue(value_of(one))->toTensor();
            };
            std::vector<const Operand*> inputs = match.inputs;
            inputs[0] = match.steps[0]->output;
            return layers.make(plan, tensor(plan.weight), tensor(plan.bias),
                               plain_form(std::span(match.steps).subspan(1), inputs));
        } else {
            return make_operator(plan, target, plain_form(match.steps, match.inputs));
        }
    };
    return std::visit(make, match.plan);
}

}  // namespace
}  // namespace rewrites

Counts rewrite(JitGraph& graph, c10::Device device, bool half, std::span<const std::string> left_out) {
    using namespace rewrites;
    static const torch::jit::RegisterOperators registration({
        torch::jit::Operator("sconce::fused(...) -> Tensor", operation_of, c10::AliasAnalysisKind::PURE_FUNCTION),
    });
    const RewriteTarget target{half, device.is_cpu() && !half ? cpu::best_routines() : nullptr};
    const GraphIRBuilder builder(graph);
    const Found found = find_rewrites(builder.graph_ir(), target, left_out);

    // One match's input may be another's result, so no step goes until all the new nodes stand.
    Layers layers(device, target);
    std::vector<std::pair<Value*, Value*>> results;
    for (const auto& [name, match] : found.matches) {
        Node* node = graph.create(c10::Symbol::fromQualString("sconce::fused"))->copyMetadata(node_of(match.steps[0]));
        for (const Operand* input : match.inputs) node->addInput(value_of(input));
        const auto fused =
            c10::make_intrusive<Fused>(std::string("sconce::") + name, operator_for(match, target, layers));
        node->ival_(c10::attr::value, c10::IValue::make_capsule(fused))->insertBefore(node_of(match.steps.back()));
        results.emplace_back(value_of(match.steps.back()->output), node->output());
    }
    for (const auto& [plain, fused] : results) plain->replaceAllUsesWith(fused);
    for (const auto& [name, match] : found.matches)
        std::for_each(match.steps.rbegin(), match.steps.rend(), [](const Step* step) { node_of(step)->destroy(); });
    return found.counts;
}

}  // namespace sconce
