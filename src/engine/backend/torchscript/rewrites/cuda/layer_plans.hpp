// cuDNN's and cuBLASLt's ways to run a layer with its bias, residual and activation as one kernel.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "cpu/routines.hpp"

namespace sconce::rewrites {

/// Tensors are [N, C, H, W], channels-last, without gaps and on a multiple of 16 bytes. A linear layer's have H = W
/// = 1.
struct LayerShape {
    using Sizes = std::array<std::int64_t, 4>;

    bool half = false, tf32 = false;
    Sizes input{}, weight{}, output{};
    cpu::Window down, across;
    bool has_bias = false, has_residual = false;
    cpu::Epilogue epilogue;
};

struct LayerData {
    void *input, *weight, *bias, *residual, *output, *workspace;
};

/// The same inputs always give it the same bits. Any thread may run it.
class LibraryPlan {
public:
    virtual ~LibraryPlan() = default;

    /// `handle` is the calling thread's for that library.
    virtual void run(void* handle, void* stream, const LayerData& data) = 0;

    /// What makes it again without compiling. Empty if its name is enough.
    virtual std::string saved() const { return ""; }

    std::string name;
    std::int64_t workspace_bytes = 0;
};

using LibraryPlans = std::vector<std::shared_ptr<LibraryPlan>>;

/// With a name, only that plan is wanted.
struct WantedPlan {
    std::string name, saved;
};

/// A plan's workspace comes from the pool, and counts towards memory_limit.
constexpr std::int64_t most_workspace_bytes = 32 << 20;

/// The few that the library expects to be the fastest. There are none for a layer that it cannot run as one.
LibraryPlans cudnn_plans(void* handle, const LayerShape& shape, const WantedPlan& wanted);
LibraryPlans cublas_plans(void* handle, const LayerShape& shape, const WantedPlan& wanted);

}  // namespace sconce::rewrites
