#include "memory/cuda/launch.cuh"
#include "patchcore/kernels.hpp"

namespace sconce {

SCONCE_GRID_KERNEL(patchcore::Blend<patchcore::PoolTaps>);
SCONCE_GRID_KERNEL(patchcore::Blend<patchcore::ResizeTaps>);
SCONCE_GRID_KERNEL(patchcore::BlockMinima);
SCONCE_GRID_KERNEL(patchcore::NearestDistance);
SCONCE_GRID_KERNEL(patchcore::Heat);
SCONCE_GRID_KERNEL(patchcore::KeepPeaks);

}  // namespace sconce
