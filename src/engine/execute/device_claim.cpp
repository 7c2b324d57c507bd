#include "execute/device_claim.hpp"

#include <cstdlib>
#include <map>
#include <mutex>

#include "base/error.hpp"
#include "base/immortal.hpp"

namespace sconce {
namespace {

struct Claims {
    std::mutex mutex;
    std::map<const Device*, int> with_limit;
};

bool gpus_are_hidden() {
    const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
    return visible != nullptr && (*visible == '\0' || *visible == '-');
}

}  // namespace

DeviceChoice choose_device(int requested, const std::string& cpu_only, const CudaSupport& cuda,
                           bool gpu_is_plugged_in) {
    if (requested >= 0 && !cpu_only.empty()) {
        fail(SCONCE_ERROR_DEVICE, "the model runs only on the CPU, because ", cpu_only, ". Use device=cpu");
    }
    if (requested != Settings::any_device) return {requested, "the options ask for it"};
    if (!cuda.built) return {Settings::cpu, cuda.problem};
    if (!cpu_only.empty()) return {Settings::cpu, "the model runs only there, because " + cpu_only};
    if (!cuda.gpus.empty()) return {0, cuda.gpus[0].name + " is the first GPU"};
    if (gpus_are_hidden()) return {Settings::cpu, "CUDA_VISIBLE_DEVICES hides every GPU"};
    if (gpu_is_plugged_in) {
        fail(SCONCE_ERROR_DEVICE, "this machine has an NVIDIA GPU that cannot be used: ", cuda.problem,
             ". Install a driver for CUDA ", cuda.runtime, ", or use device=cpu");
    }
    return {Settings::cpu, "there is no NVIDIA GPU"};
}

DeviceClaim::DeviceClaim(int index, std::uint64_t memory_limit)
    : device_(index == Settings::cpu ? cpu_device() : cuda_device(index)), limit_(memory_limit) {
    auto& claims = immortal<Claims>();
    const std::lock_guard lock(claims.mutex);
    if (limit_ != 0) {
        device_.trim();
        const PoolUsage pool = device_.usage().pool;
        if (pool.limit != 0 && pool.limit != limit_) {
            fail(SCONCE_ERROR_OPTION, "memory_limit=", size_text(limit_), " cannot be set: an open model has set ",
                 size_text(pool.limit), ", and all models on ", device_.name(), " share one limit");
        }
        if (pool.bytes > limit_) {
            fail(SCONCE_ERROR_OUT_OF_MEMORY, "memory_limit=", size_text(limit_), " is less than the ",
                 size_text(pool.bytes), " that open models already hold on ", device_.name());
        }
        device_.set_limit(limit_);
        ++claims.with_limit[&device_];
    }
}

DeviceClaim::~DeviceClaim() {
    auto& claims = immortal<Claims>();
    const std::lock_guard lock(claims.mutex);
    try {
        if (limit_ != 0 && --claims.with_limit[&device_] == 0) device_.set_limit(0);
        device_.trim();
    } catch (...) {
        // A lost device has nothing to give back.
    }
}

}  // namespace sconce
