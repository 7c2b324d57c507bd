#include <ATen/Context.h>
#include <ATen/cuda/CUDAContextLight.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAFunctions.h>
#include <nvtx3/nvToolsExt.h>

#include <atomic>
#include <map>

#include "base/immortal.hpp"
#include "memory/cuda/check.hpp"
#include "memory/cuda/stream.hpp"
#include "memory/devices.hpp"

namespace sconce {
namespace {

namespace pool = c10::cuda::CUDACachingAllocator;

constexpr int oldest_capability = 75;

std::string version_text(int version) { return cat(version / 1000, '.', version % 1000 / 10); }

CudaSupport find_gpus() {
    CudaSupport support{true, version_text(CUDART_VERSION), {}, ""};
    int count = 0;
    int driver = 0;
    cudaError_t code = cudaGetDeviceCount(&count);
    for (int index = 0; index < count && code == cudaSuccess; ++index) {
        cudaDeviceProp gpu{};
        code = cudaGetDeviceProperties(&gpu, index);
        support.gpus.push_back({gpu.name, gpu.major * 10 + gpu.minor, gpu.totalGlobalMem});
    }
    if (code == cudaSuccess && count > 0) return support;

    support.gpus.clear();
    static_cast<void>(cudaGetLastError());
    static_cast<void>(cudaDriverGetVersion(&driver));
    if (driver == 0 && code == cudaErrorNotSupported) {
        // On Windows, CUDA 13's runtime is part of the driver. Without it every call answers this.
        support.problem = cat("the NVIDIA driver is missing, or too old for CUDA ", support.runtime);
    } else if (driver == 0) {
        support.problem = "no NVIDIA driver is installed";
    } else if (code == cudaErrorInsufficientDriver) {
        support.problem =
            cat("the driver supports CUDA ", version_text(driver), ", and this build needs ", support.runtime);
    } else {
        support.problem = cudaGetErrorString(code == cudaSuccess ? cudaErrorNoDevice : code);
    }
    return support;
}

/// Selects a GPU on a thread that may be the host's, and puts the host's choice back.
class SelectedGpu {
public:
    explicit SelectedGpu(c10::DeviceIndex gpu) : before_(c10::cuda::ExchangeDevice(gpu)) {}
    ~SelectedGpu() { static_cast<void>(c10::cuda::MaybeSetDevice(before_)); }
    SelectedGpu(const SelectedGpu&) = delete;
    SelectedGpu& operator=(const SelectedGpu&) = delete;

private:
    c10::DeviceIndex before_;
};

class CudaDevice final : public Device {
public:
    CudaDevice(int index, std::uint64_t memory) : gpu_(static_cast<c10::DeviceIndex>(index)), memory_(memory) {
        at::globalContext().lazyInitDevice(c10::kCUDA);
        const SelectedGpu selected(gpu_);
        check_cuda(cudaFree(nullptr), "start on the GPU");
    }

    int index() const override { return gpu_; }
    bool shares_host_memory() const override { return false; }
    std::unique_ptr<Stream> make_stream(Priority priority) override { return make_cuda_stream(*this, priority); }

    std::shared_ptr<void> pin(std::span<std::byte> memory) override {
        {
            const SelectedGpu selected(gpu_);
            const std::lock_guard lock(capture_mutex());
            check_cuda(cudaHostRegister(memory.data(), memory.size(), cudaHostRegisterPortable), "pin memory");
        }
        return {memory.data(), [gpu = gpu_](void* data) noexcept {
                    try {
                        const SelectedGpu selected(gpu);
                        const std::lock_guard lock(capture_mutex());
                        check_cuda(cudaHostUnregister(data), "unpin memory");
                    } catch (...) {
                        // The context is lost or the process is ending, and the pin goes with it.
                    }
                }};
    }

    DeviceUsage usage() override {
        const auto stats = pool::getDeviceStats(gpu_);
        const auto all = static_cast<std::size_t>(c10::CachingAllocator::StatType::AGGREGATE);
        const auto count = [](std::int64_t value) { return static_cast<std::uint64_t>(value); };
        DeviceUsage usage{{count(stats.reserved_bytes[all].current), count(stats.allocated_bytes[all].current),
                           count(stats.reserved_bytes[all].peak), count(stats.num_device_alloc), limit_}};
        const SelectedGpu selected(gpu_);
        std::size_t idle = 0;
        std::size_t total = 0;
        check_cuda(cudaMemGetInfo(&idle, &total), "read the GPU's memory");
        usage.card_used = total - idle;
        usage.card_total = total;
        return usage;
    }

    void set_limit(std::uint64_t bytes) override {
        const SelectedGpu selected(gpu_);
        const double share = static_cast<double>(bytes) / static_cast<double>(memory_);
        pool::setMemoryFraction(bytes == 0 ? 1.0 : std::min(share, 1.0), gpu_);
        limit_ = bytes;
    }

    void trim() override {
        const SelectedGpu selected(gpu_);
        const std::lock_guard lock(capture_mutex());
        pool::emptyCache();
    }

    bool is_lost() override {
        // An error that spoils the context is returned by every later call; any other is gone once it is read.
        if (!lost_) {
            static_cast<void>(cudaGetLastError());
            const cudaError_t code = cudaStreamQuery(cudaStreamPerThread);
            if (code != cudaSuccess && code != cudaErrorNotReady) lost_ = true;
        }
        return lost_;
    }

private:
    c10::DeviceIndex gpu_;
    std::uint64_t memory_;
    std::atomic<std::uint64_t> limit_{0};
    std::atomic<bool> lost_{false};
};

}  // namespace

const CudaSupport& cuda_support() {
    struct Found {
        CudaSupport support = find_gpus();
    };
    return immortal<Found>().support;
}

Device& cuda_device(int index) {
    const CudaSupport& support = cuda_support();
    if (index >= std::ssize(support.gpus)) {
        fail(SCONCE_ERROR_DEVICE, "cuda:", index, " cannot be used: ",
             support.gpus.empty() ? support.problem : cat("the last GPU is cuda:", support.gpus.size() - 1),
             ". device=cpu runs without a GPU");
    }
    const Gpu& gpu = support.gpus[static_cast<std::size_t>(index)];
    if (gpu.capability < oldest_capability) {
        fail(SCONCE_ERROR_DEVICE, "cuda:", index, ", ", gpu.name, ", is sm_", gpu.capability,
             ", and this build needs sm_", oldest_capability, " or newer. device=cpu runs without a GPU");
    }
    struct Started {
        std::mutex mutex;
        std::map<int, CudaDevice> devices;
    };
    auto& started = immortal<Started>();
    const std::lock_guard lock(started.mutex);
    try {
        return started.devices.try_emplace(index, index, gpu.memory).first->second;
    } catch (const c10::Error& error) {
        fail(SCONCE_ERROR_DEVICE, "cuda:", index, " does not work: ", error.what_without_backtrace());
    }
}

void release_cuda_workspaces() { at::cuda::clearCublasWorkspaces(); }

TraceRange::TraceRange(const char* name) { nvtxRangePushA(name); }

TraceRange::~TraceRange() { nvtxRangePop(); }

}  // namespace sconce
