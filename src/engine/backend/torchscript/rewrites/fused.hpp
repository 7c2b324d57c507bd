// The operators that the rewrites put into a graph.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/core/ivalue.h>

#include <map>

#include "backend/form_choices.hpp"
#include "torchscript/rewrites/rewrites.hpp"

namespace sconce::rewrites {

/// Takes a match's inputs, which it may move from, but not write to. Gives a tensor, or a list of them.
using Operator = std::function<c10::IValue(std::span<c10::IValue> inputs)>;

// A graph does not tell the types and shapes of its tensors. So each operator is given the steps that it stands for as
// `plain`, and leaves to them whatever inputs it was not made for.

/// A layer's or a norm's weights. The bias may be undefined.
struct Parameters {
    at::Tensor weight, bias;
};

// layers.cpp: FP32 on the CPU.

/// Makes the layers of one network. Those with the same weights share them.
class CpuLayers {
public:
    explicit CpuLayers(const cpu::Routines* routines) : routines_(routines) {}

    /// `ending` is the steps after the layer, and takes the layer's output in place of its input.
    Operator make(const LayerPlan& plan, const Parameters& parameters, const Operator& ending);
    Operator make(const PoolPlan& plan, const Operator& plain) const;

private:
    const cpu::Routines* routines_;
    std::map<std::vector<std::intptr_t>, std::shared_ptr<const void>> made_;
};

/// Of a window over images [N, C, H, W]. A size is zero if the window does not fit.
std::array<std::int64_t, 4> output_shape(const at::Tensor& input, std::int64_t channels, const cpu::Window& down,
                                         const cpu::Window& across);

// elementwise.cpp: Sconce's kernels for both devices.

Operator make_operator(const PointwisePlan& plan, const RewriteTarget& target, const Operator& plain);
Operator make_operator(const ConcatPlan& plan, const Operator& plain);
Operator make_operator(const PoolPlan& plan, const Operator& plain);
Operator make_operator(const NormPlan& plan, const Parameters& parameters, const Operator& plain);

/// Channels-last images [N, C, H, W] of floats or halves, with channels of zeros after their own.
at::Tensor pad_channels(const at::Tensor& images, std::int64_t channels);

/// The tensor, or a copy of it, in that layout without gaps and on a multiple of 16 bytes.
at::Tensor packed(const at::Tensor& tensor, c10::MemoryFormat layout);

// forms.cpp: a GPU's operators have several forms, and which is the fastest depends on the GPU and the shapes.

struct Form {
    std::string name;
    Operator run;
    std::function<std::string()> plan = nullptr;  ///< Gives FormChoice::plan.
};

struct Forms {
    std::string what;  ///< All that decides which is the fastest, but for the inputs.
    Operator plain;
    std::vector<Form> own;  ///< They take any inputs.
    bool first_is_usual;    ///< Inputs that have not been timed take the first of `own`, and not the plain steps.

    /// A library's, which take only inputs of these shapes. If a choice is known, the others need not be made.
    std::function<std::vector<Form>(std::span<const c10::IValue> inputs, const FormChoice* known)> planned = nullptr;
};

/// For each shape of input that it meets while `choices` are open, it times every form that gives the plain answer
/// within `tolerance`, and keeps the fastest. Without choices it is the usual form.
Operator fastest_of(Forms forms, const std::shared_ptr<FormChoices>& choices, double tolerance);

// gpu_layers.cpp

/// `parameters` are on the device. `ending` is as for CpuLayers::make().
Forms layer_forms(const LayerPlan& plan, const Parameters& parameters, bool tf32, const Operator& ending);

}  // namespace sconce::rewrites
