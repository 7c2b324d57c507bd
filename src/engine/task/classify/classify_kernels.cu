#include "memory/cuda/launch.cuh"
#include "task/classify/top_k.hpp"

namespace sconce {

SCONCE_TEAM_KERNEL(TopK<float>);
SCONCE_TEAM_KERNEL(TopK<Half>);

}  // namespace sconce
