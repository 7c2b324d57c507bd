#include "memory/cuda/launch.cuh"
#include "task/anomaly/heat_kernels.hpp"

namespace sconce {

SCONCE_TEAM_KERNEL(Peak);
SCONCE_GRID_KERNEL(PaintHeat<float>);
SCONCE_GRID_KERNEL(PaintHeat<Half>);

}  // namespace sconce
