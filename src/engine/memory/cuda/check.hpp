#pragma once

#include <cuda_runtime_api.h>

#include "base/error.hpp"

namespace sconce {

inline void check_cuda(cudaError_t code, const char* doing) {
    if (code == cudaSuccess) return;
    static_cast<void>(cudaGetLastError());  // or the next launch, ours or LibTorch's, would report it again
    fail(code == cudaErrorMemoryAllocation ? SCONCE_ERROR_OUT_OF_MEMORY : SCONCE_ERROR_DEVICE, "CUDA failed to ", doing,
         ": ", cudaGetErrorString(code));
}

}  // namespace sconce
