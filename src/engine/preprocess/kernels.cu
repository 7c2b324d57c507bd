#include "memory/cuda/launch.cuh"
#include "preprocess/float_levels.hpp"
#include "preprocess/gather_kernel.hpp"
#include "preprocess/kernels.hpp"

namespace sconce {

SCONCE_GRID_KERNEL(GatherRows);

SCONCE_GRID_KERNEL(FirstPass<Bytes>);
SCONCE_GRID_KERNEL(Compose<Pick<Bytes>>);
SCONCE_GRID_KERNEL(Compose<Linear<Bytes>>);
SCONCE_GRID_KERNEL(Compose<Area<Bytes>>);
SCONCE_GRID_KERNEL(FirstPass<Camera>);
SCONCE_GRID_KERNEL(Compose<Pick<Camera>>);
SCONCE_GRID_KERNEL(Compose<Linear<Camera>>);
SCONCE_GRID_KERNEL(Compose<Area<Camera>>);
SCONCE_GRID_KERNEL(Compose<PillowPass<Bytes>>);

SCONCE_GRID_KERNEL(Compose<Weighted<Scaled>>);
SCONCE_GRID_KERNEL(FirstFloatPass);
SCONCE_GRID_KERNEL(Compose<FloatPass<Floats, true>>);

SCONCE_GRID_KERNEL(CountLevels<Camera>);
SCONCE_GRID_KERNEL(SumBlocks);
SCONCE_GRID_KERNEL(ChooseLevels);

SCONCE_GRID_KERNEL(FlagNonFinite);
SCONCE_GRID_KERNEL(CountLevels<KeyHalves>);
SCONCE_GRID_KERNEL(SelectHalf);
SCONCE_GRID_KERNEL(ChooseFloatLevels);
SCONCE_GRID_KERNEL(SumRows);
SCONCE_GRID_KERNEL(ChooseFloatZScore);

}  // namespace sconce
