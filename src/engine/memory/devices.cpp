#include "memory/devices.hpp"

#include "base/error.hpp"
#include "base/immortal.hpp"

namespace sconce {
namespace {

class NoCuda final : public CudaPlatform {
public:
    const CudaSupport& support() override { return none_; }
    Device& device(int index) override {
        fail(SCONCE_ERROR_DEVICE, "cuda:", index, " cannot be used: ", none_.problem);
    }
    std::string try_nvrtc() override { return none_.problem; }
    void begin_range(const char* /*name*/) override {}
    void end_range() override {}

private:
    CudaSupport none_{false, "", {}, "this build of Sconce is CPU-only"};
};

CudaPlatform* installed = nullptr;

CudaPlatform& platform() { return installed != nullptr ? *installed : immortal<NoCuda>(); }

}  // namespace

void install_cuda(CudaPlatform& cuda) { installed = &cuda; }

const CudaSupport& cuda_support() { return platform().support(); }

Device& cuda_device(int index) { return platform().device(index); }

std::string try_nvrtc() { return platform().try_nvrtc(); }

TraceRange::TraceRange(const char* name) { platform().begin_range(name); }

TraceRange::~TraceRange() { platform().end_range(); }

}  // namespace sconce
