// The GPUs, with LibTorch's streams and caching allocator.
#pragma once

#include <memory>
#include <mutex>

#include "memory/devices.hpp"

namespace sconce {

CudaPlatform& libtorch_cuda();

/// The cudaStream_t on which the calling thread's operators run.
void* current_cuda_stream(int index);

/// The calling thread's cudnnHandle_t, which is set to that stream, and its cublasLtHandle_t.
void* current_cudnn_handle();
void* current_cublas_handle();

std::unique_ptr<Stream> make_cuda_stream(Device& device, Priority priority);

/// Held while capturing, and by every call that may synchronise a whole device, which would spoil a capture.
std::mutex& capture_mutex();

}  // namespace sconce
