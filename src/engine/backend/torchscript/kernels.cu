#include "memory/cuda/launch.cuh"
#include "torchscript/rewrites/concat_kernel.hpp"
#include "torchscript/rewrites/layer_kernels.hpp"
#include "torchscript/rewrites/pointwise_kernel.hpp"
#include "torchscript/vision_kernels.hpp"

namespace sconce {

SCONCE_GRID_KERNEL(OverlapBits);
SCONCE_GRID_KERNEL(RoiAlign<float>);
SCONCE_GRID_KERNEL(RoiAlign<Half>);

SCONCE_GRID_KERNEL(rewrites::Pointwise<float>);
SCONCE_GRID_KERNEL(rewrites::Pointwise<Half>);
SCONCE_GRID_KERNEL(rewrites::UpsampleConcat<Bytes16>);
SCONCE_GRID_KERNEL(rewrites::UpsampleConcat<Half>);
SCONCE_GRID_KERNEL(rewrites::MaxPool<float>);
SCONCE_GRID_KERNEL(rewrites::MaxPool<Half>);
SCONCE_GRID_KERNEL(rewrites::PadChannels<float>);
SCONCE_GRID_KERNEL(rewrites::PadChannels<Half>);
SCONCE_TEAM_KERNEL(rewrites::LayerNorm<float>);
SCONCE_TEAM_KERNEL(rewrites::LayerNorm<Half>);

}  // namespace sconce
