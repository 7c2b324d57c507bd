#include "torchscript/tf32.hpp"

#include <ATen/ops/_convolution.h>
#include <torch/csrc/jit/runtime/custom_operator.h>

#include "torchscript/graph.hpp"

namespace sconce {
namespace {

void convolve_in_tf32(torch::jit::Stack& stack) {
    constexpr std::size_t count = 9;
    const c10::ArrayRef<c10::IValue> given = torch::jit::last(stack, count);
    at::Tensor output = convolve(given[0].toTensor(), given[1].toTensor(), given[2].toOptional<at::Tensor>(),
                                 {given[3].toIntVector(), given[4].toIntVector(), given[5].toIntVector(),
                                  given[6].toBool(), given[7].toIntVector(), given[8].toInt()},
                                 true);
    torch::jit::drop(stack, count);
    stack.emplace_back(std::move(output));
}

}  // namespace

at::Tensor convolve(const at::Tensor& input, const at::Tensor& weight, const std::optional<at::Tensor>& bias,
                    const ConvolutionSettings& settings, bool tf32) {
    if (input.dim() == weight.dim() - 1) return convolve(input.unsqueeze(0), weight, bias, settings, tf32).squeeze(0);
    constexpr bool benchmark = false, deterministic = true, with_cudnn = true;
    return at::_convolution(input, weight, bias, settings.stride, settings.padding, settings.dilation,
                            settings.transposed, settings.output_padding, settings.groups, benchmark, deterministic,
                            with_cudnn, tf32);
}

void allow_tf32(JitGraph& graph) {
    static const torch::jit::RegisterOperators registration({
        torch::jit::Operator(
            "sconce::convolve_in_tf32(Tensor input, Tensor weight, Tensor? bias, int[] stride, "
            "int[] padding, int[] dilation, bool transposed, int[] output_padding, int groups) -> Tensor",
            convolve_in_tf32, c10::AliasAnalysisKind::FROM_SCHEMA),
    });
    for (Node* node : all_nodes(graph.block())) {
        // A padding that is given as a word leaves the layer in FP32.
        if (!is_convolution(node) || !node->namedInput("padding")->type()->cast<c10::ListType>()) continue;
        const torch::jit::WithInsertPoint before(node);
        const auto argument = [&](const char* name, const c10::IValue& otherwise = {}) {
            return node->hasNamedInput(name) ? node->namedInput(name) : graph.insertConstant(otherwise);
        };
        Node* with_tf32 =
            graph.create(c10::Symbol::fromQualString("sconce::convolve_in_tf32"),
                         {node->input(0), argument("weight"), argument("bias"), argument("stride"), argument("padding"),
                          argument("dilation"), argument("transposed", node->hasNamedInput("output_padding")),
                          argument("output_padding", std::vector<std::int64_t>{0}), argument("groups")});
        node->output()->replaceAllUsesWith(graph.insertNode(with_tf32)->copyMetadata(node)->output());
        node->destroy();
    }
}

}  // namespace sconce
