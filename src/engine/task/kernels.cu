#include "memory/cuda/launch.cuh"
#include "task/anomaly/heat_kernels.hpp"
#include "task/detect/box_kernels.hpp"
#include "task/map_kernels.hpp"

namespace sconce {

SCONCE_TEAM_KERNEL(TopK<float>);
SCONCE_TEAM_KERNEL(TopK<Half>);
SCONCE_GRID_KERNEL(Upscale<float>);
SCONCE_GRID_KERNEL(Upscale<Half>);
SCONCE_GRID_KERNEL(UpscaleIds);
SCONCE_GRID_KERNEL(UpscaleLayers<float>);
SCONCE_GRID_KERNEL(UpscaleLayers<Half>);
SCONCE_GRID_KERNEL(CheckCells);
SCONCE_GRID_KERNEL(FindLost);

SCONCE_GRID_KERNEL(ScoreRows);
SCONCE_TEAM_KERNEL(SelectBoxes);
SCONCE_GRID_KERNEL(MixPrototypes<float>);
SCONCE_GRID_KERNEL(MixPrototypes<Half>);
SCONCE_GRID_KERNEL(CutMasks<float>);
SCONCE_GRID_KERNEL(CutMasks<Half>);

SCONCE_TEAM_KERNEL(Peak);
SCONCE_GRID_KERNEL(PaintHeat<float>);
SCONCE_GRID_KERNEL(PaintHeat<Half>);

}  // namespace sconce
