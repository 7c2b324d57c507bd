// Sconce's own CPU kernels, as operators that ONNX Runtime runs among its own. Their images have the channels last.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "cpu/layer.hpp"
#include "onnx/runtime.hpp"

namespace sconce::onnx {

/// The work of one node, with its weights. Lanes may call it at the same time.
using Step = std::function<void(Ort::KernelContext&)>;

/// A node of this domain has one of these operators, and an attribute with its step's place in the list.
constexpr const char* step_domain = "sconce";
constexpr const char* step_attribute = "step";

/// None has the name of one of ONNX's, since some of ONNX Runtime's optimisers look at the name and not the domain.
constexpr std::array<const char*, 6> step_operators{"Convolution", "LinearLayer",  "MaxPooling",
                                                    "ChannelMean", "ChannelScale", "Resizing"};

/// The result must outlive the sessions that are made with `options`.
std::shared_ptr<void> register_steps(std::vector<Step> steps, Ort::SessionOptions& options);

/// A window over an image. The padding at the bottom and right may differ from the windows' own, at the top and left.
struct Windows {
    cpu::Window down, across;
    int bottom = 0, right = 0;
};

/// These two take an input, and perhaps a second one that the epilogue adds.
Step convolution_step(cpu::Weights weights, const Windows& windows, cpu::Epilogue epilogue, bool winograd);
Step linear_step(const cpu::Weights& weights, cpu::Epilogue epilogue);

Step max_pool_step(const Windows& windows);

/// Of each channel over its image, as [N, 1, 1, C] or else [N, C].
Step mean_step(bool keeps_axes);

/// Multiplies an image by its second input, which is quick if that has one value for each channel.
Step scale_step();

struct Resizing {
    enum class Grid { half_pixel, pytorch_half_pixel, align_corners, asymmetric };

    bool blends;  ///< Otherwise it takes the pixel at or before each place.
    Grid grid;
    float down, across;  ///< Zero if a second input gives the sizes, with the channels second.
};
Step resize_step(const Resizing& resizing);

}  // namespace sconce::onnx
