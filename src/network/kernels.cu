#include "memory/cuda/launch.cuh"
#include "network/rewrites/concat_kernel.hpp"
#include "network/rewrites/pointwise_kernel.hpp"
#include "network/vision_kernels.hpp"

namespace sconce {

SCONCE_GRID_KERNEL(OverlapBits);
SCONCE_GRID_KERNEL(RoiAlign<float>);
SCONCE_GRID_KERNEL(RoiAlign<Half>);

SCONCE_GRID_KERNEL(rewrites::Pointwise<float>);
SCONCE_GRID_KERNEL(rewrites::Pointwise<Half>);
SCONCE_GRID_KERNEL(rewrites::UpsampleConcat<rewrites::Bytes16>);
SCONCE_GRID_KERNEL(rewrites::UpsampleConcat<Half>);

}  // namespace sconce
