#include "backend/torchscript/rewrites/concat_kernel.hpp"
#include "backend/torchscript/rewrites/pointwise_kernel.hpp"
#include "backend/torchscript/vision_kernels.hpp"
#include "memory/cuda/launch.cuh"

namespace sconce {

SCONCE_GRID_KERNEL(OverlapBits);
SCONCE_GRID_KERNEL(RoiAlign<float>);
SCONCE_GRID_KERNEL(RoiAlign<Half>);

SCONCE_GRID_KERNEL(rewrites::Pointwise<float>);
SCONCE_GRID_KERNEL(rewrites::Pointwise<Half>);
SCONCE_GRID_KERNEL(rewrites::UpsampleConcat<rewrites::Bytes16>);
SCONCE_GRID_KERNEL(rewrites::UpsampleConcat<Half>);

}  // namespace sconce
