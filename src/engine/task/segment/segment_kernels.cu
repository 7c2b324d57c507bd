#include "memory/cuda/launch.cuh"
#include "task/segment/mask_kernels.hpp"

namespace sconce {

SCONCE_GRID_KERNEL(Upscale<float>);
SCONCE_GRID_KERNEL(Upscale<Half>);
SCONCE_GRID_KERNEL(UpscaleIds);
SCONCE_GRID_KERNEL(UpscalePair<float>);
SCONCE_GRID_KERNEL(UpscalePair<Half>);
SCONCE_GRID_KERNEL(UpscaleProbabilities<float>);
SCONCE_GRID_KERNEL(UpscaleProbabilities<Half>);
SCONCE_GRID_KERNEL(UpscaleLayers<float>);
SCONCE_GRID_KERNEL(UpscaleLayers<Half>);

}  // namespace sconce
