// The devices of this process. Each lives until the process ends.
#pragma once

#include <string>
#include <vector>

#include "memory/device.hpp"

namespace sconce {

Device& cpu_device();

struct Gpu {
    std::string name;
    int capability = 0;  ///< 75 for sm_75.
    std::uint64_t memory = 0;
};

struct CudaSupport {
    bool built = false;
    std::string runtime;  ///< The version of CUDA that the build uses.
    std::vector<Gpu> gpus;
    std::string problem;  ///< Why there are no GPUs.
};

const CudaSupport& cuda_support();

/// Fails if there is no such GPU, or it does not work.
Device& cuda_device(int index);

/// The cudaStream_t on which the calling thread's operators run.
void* current_cuda_stream(int index);

/// Frees what LibTorch keeps on the GPUs for threads that have ended. Only while no model is open on any GPU.
void release_cuda_workspaces();

/// Marks a stage for Nsight Systems, as an NVTX range.
class TraceRange {
public:
    explicit TraceRange(const char* name);
    ~TraceRange();  // NOLINT(performance-trivially-destructible): only in a CPU-only build
    TraceRange(const TraceRange&) = delete;
    TraceRange& operator=(const TraceRange&) = delete;
};

}  // namespace sconce
