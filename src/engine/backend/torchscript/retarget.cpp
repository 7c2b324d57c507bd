#include <torch/csrc/jit/ir/constants.h>

#include <map>

#include "torchscript/graph.hpp"

namespace sconce {
namespace {

using torch::jit::Value;

bool is_convolution_weight(const Value* value) {
    return std::any_of(value->uses().begin(), value->uses().end(),
                       [](const torch::jit::Use& use) { return use.offset == 1 && is_convolution(use.user); });
}

void move_constants(JitGraph& graph, c10::Device device, bool half, bool channels_last) {
    retarget_literals(graph, device);
    map_constants(graph, [&](const at::Tensor& tensor, const Value* value) {
        const bool reorder = channels_last && tensor.dim() == 4 && is_convolution_weight(value);
        return retarget(reorder ? tensor.contiguous(c10::MemoryFormat::ChannelsLast) : tensor, device, half);
    });
}

/// view() refuses most channels-last tensors, and reshape() is the same wherever view() works.
void views_to_reshapes(JitGraph& graph) {
    for (Node* node : all_nodes(graph.block())) {
        if (node->kind() != c10::aten::view || !node->input(1)->type()->cast<c10::ListType>()) continue;
        node->replaceWithNewSymbol(c10::aten::reshape);
        node->destroy();
    }
}

}  // namespace

void cast_inputs_to_weights(JitGraph& graph) {
    for (Node* node : all_nodes(graph.block())) {
        if (!is_convolution(node) &&
            !is_any_of(node, {"aten::linear", "aten::layer_norm", "aten::group_norm", "aten::batch_norm",
                              "aten::instance_norm", "aten::prelu", "aten::matmul", "aten::mm"})) {
            continue;
        }
        Value* weight = node->hasNamedInput("weight") ? node->namedInput("weight") : node->input(1);
        if (weight->node()->kind() != c10::prim::Constant || !weight->type()->cast<c10::TensorType>()) continue;
        node->replaceInput(0, graph.create(c10::aten::type_as, {node->input(0), weight})->insertBefore(node)->output());
    }
}

void retarget_literals(JitGraph& graph, c10::Device device) {
    for (Node* node : all_nodes(graph.block())) {
        if (is_any_of(node, {"aten::cuda"})) {
            node->output()->replaceAllUsesWith(node->input(0));
            node->destroy();
        } else if (is_any_of(node, {"aten::device"})) {
            const torch::jit::WithInsertPoint before(node);
            node->output()->replaceAllUsesWith(graph.insertConstant(device));
            node->destroy();
        } else if (node->kind() == c10::prim::Constant && node->hasAttribute(c10::attr::value) &&
                   node->output()->type()->cast<c10::DeviceObjType>()) {
            node->s_(c10::attr::value, device.str());
        }
    }
}

void split_cudnn_convolutions(JitGraph& graph) {
    for (Node* node : all_nodes(graph.block())) {
        if (!is_any_of(node, {"aten::cudnn_convolution_relu", "aten::cudnn_convolution_add_relu"})) continue;
        const torch::jit::WithInsertPoint before(node);
        const auto argument = [&](const char* name) { return node->namedInput(name); };
        const auto weight = constant_argument(node, "weight");
        Value* sum = graph.insert(weight && weight->toTensor().dim() == 5 ? c10::aten::conv3d : c10::aten::conv2d,
                                  {argument("self"), argument("weight"), argument("bias"), argument("stride"),
                                   argument("padding"), argument("dilation"), argument("groups")});
        if (node->hasNamedInput("z")) {
            Value* alpha = argument("alpha")->mustBeNone() ? graph.insertConstant(1) : argument("alpha");
            sum = graph.insert(c10::aten::add, {sum, argument("z")}, {torch::jit::NamedValue("alpha", alpha)});
        }
        node->output()->replaceAllUsesWith(graph.insert(c10::aten::relu, {sum}));
        node->destroy();
    }
}

void drop_traced_switches(JitGraph& graph) {
    constexpr std::size_t arguments = 9;
    for (Node* node : all_nodes(graph.block())) {
        if (node->kind() != c10::aten::_convolution) continue;
        Node* plain = graph.create(c10::aten::convolution, node->inputs().slice(0, arguments))->insertBefore(node);
        node->output()->replaceAllUsesWith(plain->copyMetadata(node)->output());
        node->destroy();
    }
}

c10::IValue map_tensors(const c10::IValue& value, const TensorMap& map) {
    if (value.isTensor()) return value.toTensor().defined() ? map(value.toTensor()) : value;
    if (value.isList()) {
        c10::impl::GenericList list(value.toList().elementType());
        for (const c10::IValue& member : value.toListRef()) list.push_back(map_tensors(member, map));
        return list;
    }
    if (value.isTuple()) {
        std::vector<c10::IValue> members;
        for (const c10::IValue& member : value.toTupleRef().elements()) members.push_back(map_tensors(member, map));
        const auto type = value.toTupleRef().type();
        return type->schema() ? c10::ivalue::Tuple::createNamed(std::move(members), type)
                              : c10::ivalue::Tuple::create(std::move(members));
    }
    if (value.isGenericDict()) {
        c10::impl::GenericDict dictionary = value.toGenericDict().copy();
        for (const auto& entry : dictionary) entry.setValue(map_tensors(entry.value(), map));
        return dictionary;
    }
    if (value.isObject() && !value.isCustomClass()) {
        const auto object = value.toObject()->copy();
        for (std::size_t i = 0; i < object->slots().size(); ++i)
            object->setSlot(i, map_tensors(object->getSlot(i), map));
        return object;
    }
    return value;
}

void map_constants(JitGraph& graph, const std::function<at::Tensor(const at::Tensor&, const Value*)>& map) {
    std::map<const c10::TensorImpl*, std::pair<at::Tensor, at::Tensor>> mapped;  // so that tied weights stay one
    for (Node* node : all_nodes(graph.block())) {
        if (node->kind() != c10::prim::Constant || !node->hasAttribute(c10::attr::value)) continue;
        const TensorMap once = [&](const at::Tensor& tensor) {
            auto [entry, is_new] = mapped.try_emplace(tensor.unsafeGetTensorImpl(), tensor, tensor);
            if (is_new) entry->second.second = map(tensor, node->output());
            return entry->second.second;
        };
        if (node->kindOf(c10::attr::value) == torch::jit::AttributeKind::t) {
            node->t_(c10::attr::value, once(node->t(c10::attr::value)));
            node->output()->setType(c10::TensorType::get());
        } else if (node->kindOf(c10::attr::value) == torch::jit::AttributeKind::ival) {
            node->ival_(c10::attr::value, map_tensors(node->ival(c10::attr::value), once));
        }
    }
}

at::Tensor retarget(const at::Tensor& tensor, c10::Device device, bool half) {
    const c10::ScalarType own = tensor.scalar_type();
    // Numbers mix with any tensor as they are, and half would lose 1e-12. One may also be a network's counter.
    if (is_traced_number(tensor)) return tensor.clone();
    if (tensor.is_quantized() || tensor.layout() != c10::kStrided) return tensor;
    c10::ScalarType type = own;
    if (c10::isFloatingType(own) && (half || own != c10::kDouble)) type = half ? c10::kHalf : c10::kFloat;
    return tensor.detach().to(device, type, false, true);
}

void retarget(JitGraph& graph, c10::Device device, bool half, bool channels_last) {
    move_constants(graph, device, half, channels_last);
    cast_inputs_to_weights(graph);
    if (channels_last) views_to_reshapes(graph);
}

}  // namespace sconce
