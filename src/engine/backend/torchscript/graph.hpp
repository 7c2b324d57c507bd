// Reading and rewriting a frozen TorchScript graph.
#pragma once

#include <torch/csrc/jit/ir/ir.h>

#include <functional>
#include <vector>

#include "backend/backend.hpp"

namespace sconce {

using JitGraph = torch::jit::Graph;
using Node = torch::jit::Node;
using TensorMap = std::function<at::Tensor(const at::Tensor&)>;

/// In order, those inside branches and loops included.
inline std::vector<Node*> all_nodes(torch::jit::Block* block) {
    std::vector<Node*> nodes;
    for (Node* node : block->nodes()) {
        nodes.push_back(node);
        for (torch::jit::Block* inner : node->blocks()) {
            const std::vector<Node*> nested = all_nodes(inner);
            nodes.insert(nodes.end(), nested.begin(), nested.end());
        }
    }
    return nodes;
}

inline bool is_any_of(const Node* node, std::initializer_list<std::string_view> kinds) {
    return std::find(kinds.begin(), kinds.end(), node->kind().toQualString()) != kinds.end();
}

inline bool is_convolution(const Node* node) {
    return is_any_of(node,
                     {"aten::conv1d", "aten::conv2d", "aten::conv3d", "aten::convolution", "aten::_convolution_mode",
                      "aten::conv_transpose1d", "aten::conv_transpose2d", "aten::conv_transpose3d"});
}

/// The value of a named argument, if the operator has it and it is a constant.
inline std::optional<c10::IValue> constant_argument(const Node* node, const std::string& name) {
    return node->maybeSchema() != nullptr && node->hasNamedInput(name) ? torch::jit::toIValue(node->namedInput(name))
                                                                       : std::nullopt;
}

/// A trace records Python's numbers like this.
inline bool is_traced_number(const at::Tensor& tensor) {
    return tensor.dim() == 0 && (tensor.scalar_type() == c10::kDouble || tensor.scalar_type() == c10::kLong);
}

// inlining.cpp

/// Readies a graph for freezing, which computes all that is constant: on the CPU, and with PyTorch's executor's types.
void prepare_for_freezing(JitGraph& graph);

/// Makes a graph that was just frozen run wholly on the calling thread, and refer to no function but `forward`.
void finish_inlining(JitGraph& graph, torch::jit::Function& forward);

// audit.cpp

/// Fails if dropout or batch norm was recorded in training mode, which eval() cannot undo.
void refuse_training_mode(JitGraph& graph, const std::string& name);

/// Fills in cpu_only, capture_obstacle and keeps_state.
void audit(JitGraph& graph, NetworkFacts& facts);

/// Whether anything but `except` writes to the value, or to a view of it.
bool is_overwritten(const torch::jit::Value* value, const Node* except = nullptr);

// operators.cpp

/// Supplies those of torchvision's operators that no library has registered.
void supply_vision_operators();

/// The operators and classes that TorchScript source names, and that nothing has registered.
std::vector<std::string> missing_operators_in(std::string_view code);

// output_sources.cpp

std::vector<OutputFacts> output_facts(JitGraph& graph);

/// Whether it compares or picks values after its last layer, as a detector with suppression inside does.
bool ends_in_selection(JitGraph& graph);

/// A copy that also returns the values that go into that selection. They show the layers at work, whatever is found.
std::shared_ptr<JitGraph> with_witnesses(JitGraph& graph);

// built_in.cpp

/// Fills in built_in_size and most_images. `facts` has its example.
void find_built_in_shapes(JitGraph& graph, NetworkFacts& facts);

// retarget.cpp

/// Makes every device that the graph names `device`.
void retarget_literals(JitGraph& graph, c10::Device device);

/// A copy of `value` with every tensor in it mapped, however deeply it lies.
c10::IValue map_tensors(const c10::IValue& value, const TensorMap& map);

/// Maps every tensor among the constants. `map` is also told which constant it is in.
void map_constants(JitGraph& graph, const std::function<at::Tensor(const at::Tensor&, const torch::jit::Value*)>& map);

/// Copies a tensor to `device`. Floating-point values get the precision, and integers stay as they are.
at::Tensor retarget(const at::Tensor& tensor, c10::Device device, bool half);

/// A network may widen its activations, with x.float() or torch.zeros(), and then meet weights that were cast.
/// A cast to the type that a tensor already has launches nothing.
void cast_inputs_to_weights(JitGraph& graph);

/// Moves constants and device literals to `device`.
void retarget(JitGraph& graph, c10::Device device, bool half, bool channels_last);

/// Takes apart the cuDNN operators that optimize_for_inference leaves on a GPU, so that they run anywhere.
void split_cudnn_convolutions(JitGraph& graph);

/// A trace ends each convolution with four switches, TF32 among them. Without them the engine's own apply.
void drop_traced_switches(JitGraph& graph);

// tf32.cpp

/// Lets the graph's convolutions use TF32. It comes after retarget().
void allow_tf32(JitGraph& graph);

// rewrites/scripted_decoder.cpp

/// Settles the branches and lists that a scripted decoder has around its upsampling, where a trace has none.
void straighten_decoder(const std::shared_ptr<JitGraph>& graph);

// rewrites/splice.cpp

/// Applies every rewrite but those left out, to a graph whose constants are still on the CPU in FP32. The operators
/// that it puts in hold their own weights. Returns the names of the rewrites that changed it, and in how many places.
Counts rewrite(const std::shared_ptr<JitGraph>& graph, const BuildOptions& options);

}  // namespace sconce
