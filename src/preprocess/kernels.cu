#include "memory/cuda/launch.cuh"
#include "preprocess/kernels.hpp"

namespace sconce {

SCONCE_GRID_KERNEL(FirstPass);
SCONCE_GRID_KERNEL(Compose<Pick>);
SCONCE_GRID_KERNEL(Compose<Linear>);
SCONCE_GRID_KERNEL(Compose<Area>);
SCONCE_GRID_KERNEL(Compose<PillowPass>);

}  // namespace sconce
