#include "memory/cuda/launch.cuh"
#include "task/kernels.hpp"

namespace sconce {

SCONCE_TEAM_KERNEL(TopK<float>);
SCONCE_TEAM_KERNEL(TopK<Half>);
SCONCE_GRID_KERNEL(Upscale<float>);
SCONCE_GRID_KERNEL(Upscale<Half>);
SCONCE_GRID_KERNEL(UpscaleIds);

}  // namespace sconce
