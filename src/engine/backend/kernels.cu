#include "backend/copy_kernel.hpp"
#include "memory/cuda/launch.cuh"

namespace sconce {

SCONCE_GRID_KERNEL(CopyTensor);

}  // namespace sconce
