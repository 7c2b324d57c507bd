// A faster form of an FP32 network for the CPU: channels last, with Sconce's own kernels for its layers.
#pragma once

#include "onnx/networks.hpp"
#include "onnx/steps.hpp"

namespace sconce::onnx {

struct Rewritten {
    std::string model;  ///< An ONNX file, without the weights that the steps hold.
    std::vector<Step> steps;
    Counts counts;
    bool takes_channels_last = false;  ///< Its first input is [N, H, W, C], in place of [N, C, H, W].
};

/// Whether it has layers that the kernels serve on this processor, and fits one file.
bool can_rewrite(const Contents& contents);

/// `left_out` has names from an earlier call's counts.
Rewritten rewrite(std::string_view bytes, const std::string& name, std::span<const std::string> left_out);

}  // namespace sconce::onnx
