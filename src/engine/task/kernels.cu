#include "memory/cuda/launch.cuh"
#include "task/map_kernels.hpp"

namespace sconce {

SCONCE_GRID_KERNEL(CheckCells);
SCONCE_GRID_KERNEL(FindLost);

}  // namespace sconce
