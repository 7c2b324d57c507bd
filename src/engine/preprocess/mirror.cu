#include "memory/cuda/launch.cuh"
#include "preprocess/mirror.hpp"

namespace sconce {

SCONCE_GRID_KERNEL(Mirror<float>);
SCONCE_GRID_KERNEL(Mirror<Half>);

}  // namespace sconce
