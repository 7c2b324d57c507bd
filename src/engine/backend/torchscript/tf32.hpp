// LibTorch's switch for TF32 is the whole process's, and stays off. A network that may use it says so in each call.
#pragma once

#include <ATen/core/Tensor.h>

namespace sconce {

/// The arguments of aten::convolution after its tensors.
struct ConvolutionSettings {
    std::vector<std::int64_t> stride, padding, dilation;
    bool transposed = false;
    std::vector<std::int64_t> output_padding{0};
    std::int64_t groups = 1;
};

/// As conv2d and its kin do, it also takes an input without an axis for the image.
at::Tensor convolve(const at::Tensor& input, const at::Tensor& weight, const std::optional<at::Tensor>& bias,
                    const ConvolutionSettings& settings, bool tf32);

}  // namespace sconce
