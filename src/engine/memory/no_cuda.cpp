// Stands in for cuda/ in a CPU-only build.
#include "base/error.hpp"
#include "memory/devices.hpp"

namespace sconce {

const CudaSupport& cuda_support() {
    static const CudaSupport none{false, "", {}, "this build of Sconce is CPU-only"};
    return none;
}

Device& cuda_device(int index) {
    fail(SCONCE_ERROR_DEVICE, "cuda:", index, " cannot be used: ", cuda_support().problem);
}

void* current_cuda_stream(int /*index*/) { fail(SCONCE_ERROR_DEVICE, "this build has no CUDA"); }

void release_cuda_workspaces() {}

TraceRange::TraceRange(const char* /*name*/) {}

TraceRange::~TraceRange() = default;

}  // namespace sconce
