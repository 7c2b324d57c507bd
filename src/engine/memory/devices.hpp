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

/// Compiles one line with NVRTC, as LibTorch and cuDNN do for some kernels. Empty if that works, or else why not.
std::string try_nvrtc();

/// The way to the GPUs. A back end installs it, because streams and pools must be those of its library.
class CudaPlatform {
public:
    virtual ~CudaPlatform() = default;
    virtual const CudaSupport& support() = 0;
    virtual Device& device(int index) = 0;
    virtual std::string try_nvrtc() = 0;
    virtual void begin_range(const char* name) = 0;
    virtual void end_range() = 0;
};

/// Before any other call here. Without it there are no GPUs.
void install_cuda(CudaPlatform& cuda);

/// Marks a stage for Nsight Systems, as an NVTX range.
class TraceRange {
public:
    explicit TraceRange(const char* name);
    ~TraceRange();
    TraceRange(const TraceRange&) = delete;
    TraceRange& operator=(const TraceRange&) = delete;
};

}  // namespace sconce
