// Each rewrite finds steps that one operator can stand for, and plans that operator.
#pragma once

#include <span>
#include <variant>

#include "cpu/routines.hpp"
#include "torchscript/rewrites/graph_ir.hpp"
#include "torchscript/rewrites/pointwise_kernel.hpp"

namespace sconce::rewrites {

/// Inputs: the layer's, and then the residual if there is one.
struct LayerPlan {
    const Operand* weight;
    const Operand* bias;
    bool linear = false, depthwise = false, winograd = false, has_residual = false;
    int groups = 1;  ///< Of a layer that is not depthwise.
    cpu::Window down, across;
    cpu::Epilogue epilogue;
};

/// Inputs: the chain's first tensor, and then those that its links name.
struct PointwisePlan {
    std::vector<Link> links;
};

/// Inputs: for each piece its tensor, then the size or the factors that it grows to, if it grows.
struct ConcatPlan {
    enum class Growth { none, to_size, by_factors };
    std::vector<Growth> pieces;
};

struct PoolPlan {
    cpu::Window down, across;
};

/// Layer norm along the last axis. Inputs: one tensor, or the two of the sum before it.
struct NormPlan {
    const Operand* weight;
    const Operand* bias;
    float epsilon;
};

using Plan = std::variant<LayerPlan, PointwisePlan, ConcatPlan, PoolPlan, NormPlan>;

struct Match {
    Steps steps;                         ///< In the graph's order. The last gives the result.
    std::vector<const Operand*> inputs;  ///< All else that they read is constant.
    Plan plan;
};

struct RewriteTarget {
    bool gpu;                       ///< A GPU's operators, which the CPU also takes in FP16.
    const cpu::Routines* routines;  ///< Null on a GPU, in FP16, and where the processor has none.
    bool winograd;
};

/// Matches from the best to the most modest. The first whose steps are free, and can be joined, is taken.
using Matches = std::vector<Match>;

Matches match_convolution(const Step& step, const RewriteTarget& target);
Matches match_linear(const Step& step, const RewriteTarget& target);
Matches match_max_pool(const Step& step, const RewriteTarget& target);
Matches match_upsample_concat(const Step& step, const RewriteTarget& target);
Matches match_concat(const Step& step, const RewriteTarget& target);
Matches match_upsample(const Step& step, const RewriteTarget& target);
Matches match_layer_norm(const Step& step, const RewriteTarget& target);
Matches match_pointwise(const Step& step, const RewriteTarget& target);

struct Found {
    std::vector<std::pair<const char*, Match>> matches;  ///< With their rewrites' names. They share no step.
    std::vector<std::pair<std::string, int>> counts;
};

Found find_rewrites(const GraphIR& graph_ir, RewriteTarget target, std::span<const std::string> left_out);

// What several rewrites read.

/// The function that a step applies to its first input, if that is all that it does.
std::optional<Nonlinearity> nonlinearity_of(const Step& step);

/// The tensor that a step adds to `sum`. Null if it does anything else.
const Operand* residual_of(const Step& step, const Operand* sum);

/// A layer with as much as it can take of the residual sum and the function that follow it, and then with less.
Matches with_epilogues(const Step& layer, LayerPlan plan);

/// Down and across, if the step's stride, padding and dilation are constants in range.
std::optional<std::pair<cpu::Window, cpu::Window>> windows_of(const Step& step, double height, double width);

}  // namespace sconce::rewrites
