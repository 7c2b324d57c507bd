#include "memory/cuda/launch.cuh"
#include "pipeline/mask_kernel.hpp"
#include "pipeline/warp_kernels.hpp"

namespace sconce {

SCONCE_GRID_KERNEL(ShowClasses);
SCONCE_GRID_KERNEL(Warp<Bytes, std::uint8_t>);
SCONCE_GRID_KERNEL(Warp<Scaled, std::uint8_t>);
SCONCE_GRID_KERNEL(Warp<Scaled, std::uint16_t>);
SCONCE_GRID_KERNEL(Warp<Scaled, float>);

}  // namespace sconce
