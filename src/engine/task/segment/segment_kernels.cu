#include "memory/cuda/launch.cuh"
#include "task/segment/mask_kernels.hpp"

namespace sconce {

SCONCE_GRID_KERNEL(Upscale<float>);
SCONCE_GRID_KERNEL(Upscale<Half>);
SCONCE_GRID_KERNEL(UpscaleIds);
SCONCE_GRID_KERNEL(UpscaleLayers<float>);
SCONCE_GRID_KERNEL(UpscaleLayers<Half>);

}  // namespace sconce
