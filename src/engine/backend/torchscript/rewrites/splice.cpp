// Describes a TorchScript graph for the rewrites, and puts their operators in place of the steps that they match.
#include <ATen/record_function.h>
#include <torch/csrc/jit/runtime/custom_operator.h>
#include <torch/csrc/jit/runtime/interpreter.h>

#include "base/error.hpp"
#include "cpu/layer.hpp"
#include "libtorch/libtorch.hpp"
#include "torchscript/rewrites/fused_node.hpp"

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

/// A copy of the steps, as an operator. `place` gives the tensors that they hold.
Operator plain_form(std::span<const Step* const> steps, const std::vector<const Operand*>& inputs,
                    const TensorMap& place) {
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
    map_constants(*graph, [&](const at::Tensor& tensor, const Value* /*constant*/) { return place(tensor); });
    cast_inputs_to_weights(*graph);
    return [code = torch::jit::Code(graph, "plain")](std::span<c10::IValue> given) {
        Stack stack(std::make_move_iterator(given.begin()), std::make_move_iterator(given.end()));
        torch::jit::InterpreterState(code).run(stack);
        return std::move(stack.back());
    };
}

torch::jit::Operation operation_of(const Node* node) {
    return [fused = fused_of(node), count = node->inputs().size()](Stack& stack) {
        RECORD_FUNCTION(fused->name.c_str(), c10::ArrayRef<const c10::IValue>());
        c10::IValue result = fused->run(std::span(stack).last(count));
        torch::jit::drop(stack, count);
        stack.emplace_back(std::move(result));
    };
}

c10::Symbol fused_kind(bool gives_list) {
    return c10::Symbol::fromQualString(gives_list ? "sconce::fused_list" : "sconce::fused");
}

/// Makes the operators of one network.
class OperatorMaker {
public:
    OperatorMaker(const BuildOptions& options, const RewriteTarget& target)
        : options_(options), target_(target), cpu_layers_(target.routines) {}

    Operator make(const std::string& rewrite, const Match& match) {
        return std::visit([&](const auto& plan) { return make(rewrite, match, plan); }, match.plan);
    }

    Operator choose(Forms forms) const {
        return fastest_of(std::move(forms), options_.choices, options_.settings.is_coarse() ? 4e-3 : 1e-4);
    }

private:
    Operator make(const std::string& /*rewrite*/, const Match& match, const LayerPlan& plan) {
        std::vector<const Operand*> inputs = match.inputs;
        inputs[0] = match.steps[0]->output;
        const Operator ending = plain(std::span(match.steps).subspan(1), inputs);
        if (!target_.gpu) return cpu_layers_.make(plan, {tensor_of(plan.weight), tensor_of(plan.bias)}, ending);
        return choose(layer_forms(plan, on_device(plan), options_.settings.precision == Precision::tf32, ending));
    }

    template <class OwnPlan>
    Operator make(const std::string& rewrite, const Match& match, const OwnPlan& plan) {
        const Operator steps = plain(match.steps, match.inputs);
        Forms forms{rewrite, steps, {{"kernel", nullptr}}, true};
        Operator& kernel = forms.own[0].run;
        if constexpr (std::is_same_v<OwnPlan, PointwisePlan>) {
            kernel = make_operator(plan, target_, steps);
            forms.what += cat(" of ", plan.links.size());
        } else if constexpr (std::is_same_v<OwnPlan, PoolPlan>) {
            kernel = target_.gpu ? make_operator(plan, steps) : cpu_layers_.make(plan, steps);
            forms.what +=
                cat(' ', plan.down.size, 'x', plan.across.size, " by ", plan.down.stride, ',', plan.across.stride);
        } else if constexpr (std::is_same_v<OwnPlan, NormPlan>) {
            kernel = make_operator(plan, on_device(plan), steps);
            forms.first_is_usual = match.inputs.size() > 1;
        } else {
            kernel = make_operator(plan, steps);
        }
        return target_.gpu ? choose(std::move(forms)) : kernel;
    }

    Operator plain(std::span<const Step* const> steps, const std::vector<const Operand*>& inputs) {
        return plain_form(steps, inputs, [this](const at::Tensor& tensor) { return on_device(tensor); });
    }

    static at::Tensor tensor_of(const Operand* constant) {
        return constant->is_none ? at::Tensor() : torch::jit::toIValue(value_of(constant))->toTensor();
    }

    /// Tied weights stay one.
    at::Tensor on_device(const at::Tensor& tensor) {
        if (!tensor.defined()) return tensor;
        at::Tensor& placed = placed_[tensor.unsafeGetTensorImpl()];
        const auto layout = tensor.dim() == 4 ? c10::MemoryFormat::ChannelsLast : c10::MemoryFormat::Contiguous;
        if (!placed.defined())
            placed = retarget(tensor.contiguous(layout), torch_device(options_.device), options_.settings.half);
        return placed;
    }

    Parameters on_device(const auto& plan) requires requires { plan.weight; }
    { return {on_device(tensor_of(plan.weight)), on_device(tensor_of(plan.bias))}; }

    const BuildOptions& options_;
    RewriteTarget target_;
    CpuLayers cpu_layers_;
    std::map<const c10::TensorImpl*, at::Tensor> placed_;
};

/// One match's input may be another's result, so no step goes until all the new nodes stand.
void splice(JitGraph& graph, const Found& found, OperatorMaker& maker) {
    std::vector<std::pair<Value*, Value*>> results;
    for (const auto& [name, match] : found.matches) {
        Node* node =
            create_fused(graph, cat("sconce::", name), maker.make(name, match))->copyMetadata(node_of(match.steps[0]));
        for (const Operand* input : match.inputs) node->addInput(value_of(input));
        node->insertBefore(node_of(match.steps.back()));
        results.emplace_back(value_of(match.steps.back()->output), node->output());
    }
    for (const auto& [plain, fused] : results) plain->replaceAllUsesWith(fused);
    for (const auto& [name, match] : found.matches)
        std::for_each(match.steps.rbegin(), match.steps.rend(), [](const Step* step) { node_of(step)->destroy(); });
}

}  // namespace

c10::intrusive_ptr<Fused> fused_of(const Node* node) {
    if (node->kind() != fused_kind(false) && node->kind() != fused_kind(true)) return {};
    return c10::static_intrusive_pointer_cast<Fused>(node->ival(c10::attr::value).toCapsule());
}

Node* create_fused(JitGraph& graph, const std::string& name, Operator run, bool gives_list) {
    static const torch::jit::RegisterOperators registration({
        torch::jit::Operator("sconce::fused(...) -> Tensor", operation_of, c10::AliasAnalysisKind::PURE_FUNCTION),
        torch::jit::Operator("sconce::fused_list(...) -> Tensor[]", operation_of,
                             c10::AliasAnalysisKind::PURE_FUNCTION),
    });
    Node* node = graph.create(fused_kind(gives_list));
    if (gives_list) node->output()->setType(c10::ListType::ofTensors());
    return node->ival_(c10::attr::value, c10::IValue::make_capsule(c10::make_intrusive<Fused>(name, std::move(run))));
}

}  // namespace rewrites

Counts rewrite(const std::shared_ptr<JitGraph>& graph, const BuildOptions& options) {
    using namespace rewrites;
    const auto is_wanted = [&](const char* name) { return std::ranges::count(options.left_out, name) == 0; };
    const bool gpu = !options.device.is_cpu() || options.settings.half;
    const RewriteTarget target{gpu, gpu ? nullptr : cpu::best_routines()};
    if (is_wanted("upsample_concat")) straighten_decoder(graph);
    const GraphIRBuilder builder(*graph);
    Found found = find_rewrites(builder.graph_ir(), target, options.left_out);
    OperatorMaker maker(options, target);
    splice(*graph, found, maker);

    // Only timing can show that they gain, and each stream takes memory of its own.
    if (gpu && options.choices && options.settings.memory_limit == 0 && is_wanted("branches")) {
        const int groups = gather_branches(*graph, [&](Forms forms) { return maker.choose(std::move(forms)); });
        if (groups > 0) found.counts.emplace_back("branches", groups);
    }
    return found.counts;
}

}  // namespace sconce
