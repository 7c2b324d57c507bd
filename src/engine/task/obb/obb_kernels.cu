#include "memory/cuda/launch.cuh"
#include "task/obb/probiou_kernels.hpp"

namespace sconce {

SCONCE_GRID_KERNEL(ListGaussians);
SCONCE_GRID_KERNEL(DropOverlapped);

}  // namespace sconce
