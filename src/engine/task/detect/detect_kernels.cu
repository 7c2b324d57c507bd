#include "memory/cuda/launch.cuh"
#include "task/detect/box_kernels.hpp"

namespace sconce {

SCONCE_GRID_KERNEL(ScoreRows);
SCONCE_TEAM_KERNEL(SelectBoxes);
SCONCE_GRID_KERNEL(GatherTails);
SCONCE_GRID_KERNEL(MixPrototypes<float>);
SCONCE_GRID_KERNEL(MixPrototypes<Half>);
SCONCE_GRID_KERNEL(CutMasks<float>);
SCONCE_GRID_KERNEL(CutMasks<Half>);

}  // namespace sconce
