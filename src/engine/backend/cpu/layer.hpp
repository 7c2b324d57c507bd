// A convolution or linear layer in FP32 on the CPU. An output's bits depend on neither the batch nor the threads.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "cpu/routines.hpp"
#include "cpu/workers.hpp"

namespace sconce::cpu {

/// For LibTorch's name of an instruction set. Null if there are none for it.
const Routines* routines_for(std::string_view instructions);

/// The best that this processor runs, or null. ATEN_CPU_CAPABILITY lowers them, as it does LibTorch's own.
const Routines* best_routines();

/// Gives floats that are aligned to a cache line.
using Allocate = std::function<std::shared_ptr<float>(std::int64_t count)>;

/// Weights as PyTorch orders them, [outputs, inputs, height, width], with any strides.
struct Weights {
    const float* data;
    std::int64_t strides[4];
    int outputs, inputs;
    const float* bias;  ///< May be null.
    int groups = 1;     ///< Of a layer that is not depthwise. `inputs` are then those of one group.
};

class Layer {
public:
    /// Packs the weights, in one layout that serves every size of input. A `depthwise` layer has one input for each.
    Layer(const Routines& routines, const Weights& weights, Window down, Window across, bool depthwise,
          const Allocate& allocate);

    int inputs() const { return inputs_; }
    int outputs() const { return outputs_; }
    const Window& down() const { return down_; }
    const Window& across() const { return across_; }

    /// Not where padding a few outputs to a whole vector would take much memory.
    static bool can_hold(std::int64_t outputs, std::int64_t inputs);

    /// Winograd's method is then the faster, on all but the smallest images.
    static bool suits_winograd(int inputs, const Window& down, const Window& across);

    /// `winograd` allows that method, where it is the faster.
    void run(const Pixels& input, const Pixels& residual, const Pixels& output, const Epilogue& epilogue, bool winograd,
             const Workers& workers, const Allocate& allocate) const;

private:
    void pack_panels(const Weights& weights, float* target) const;
    void pack_groups(const Weights& weights, float* target) const;

    const Routines& routines_;
    Window down_, across_;
    bool depthwise_;
    int groups_, inputs_, outputs_, slice_;
    bool narrow_groups_;
    std::shared_ptr<float> packed_;
    const float* bias_;
    const float* zeros_;
};

/// Of each channel of each image, which has no gaps.
void mean(const Routines& routines, const Pixels& images, float* means, const Workers& workers,
          const Allocate& allocate);

}  // namespace sconce::cpu
