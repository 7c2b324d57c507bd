#include <ATen/Context.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAFunctions.h>
#include <cublasLt.h>
#include <cudnn.h>
#include <nvrtc.h>
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <atomic>
#include <map>

#include "base/immortal.hpp"
#include "libtorch/cuda/stream.hpp"
#include "memory/cuda/check.hpp"
#include "os/library.hpp"
#include "os/path.hpp"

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
    CudaDevice(int index, Gpu facts) : gpu_(static_cast<c10::DeviceIndex>(index)), facts_(std::move(facts)) {
        at::globalContext().lazyInitDevice(c10::kCUDA);
        const SelectedGpu selected(gpu_);
        check_cuda(cudaFree(nullptr), "start on the GPU");
    }

    int index() const override { return gpu_; }

    std::string identity() const override {
        int driver = 0;
        check_cuda(cudaDriverGetVersion(&driver), "read the driver's version");
        return cat(facts_.name, ", sm_", facts_.capability, ", a driver for CUDA ", version_text(driver), ", cuDNN ",
                   cudnnGetVersion(), ", cuBLASLt ", cublasLtGetVersion());
    }

    bool shares_host_memory() const override { return false; }
    std::unique_ptr<Stream> make_stream(Priority priority) override { return make_cuda_stream(*this, priority); }

    std::shared_ptr<void> pin(std::span<std::byte> memory) override {
        {
            const SelectedGpu selected(gpu_);
            const std::lock_guard lock(capture_mutex());
            check_cuda(
                cudaHostRegister(memory.data(), memory.size(), cudaHostRegisterPortable | cudaHostRegisterMapped),
                "pin memory");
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
        usage.pool.bytes += charged_;
        usage.pool.in_use += charged_;
        usage.pool.peak = std::max(usage.pool.peak, usage.pool.bytes);
        const SelectedGpu selected(gpu_);
        std::size_t idle = 0;
        std::size_t total = 0;
        check_cuda(cudaMemGetInfo(&idle, &total), "read the GPU's memory");
        usage.card_used = total - idle;
        usage.card_total = total;
        return usage;
    }

    std::shared_ptr<void> charge(std::uint64_t bytes) override {
        charged_ += bytes;
        std::shared_ptr<void> token(nullptr, [this, bytes](void* /*nothing*/) noexcept {
            charged_ -= bytes;
            try {
                cap_pool();
            } catch (...) {
                // A lost device needs no limit.
            }
        });
        if (limit_ != 0) trim();
        if (limit_ != 0 && usage().pool.bytes > limit_) fail(SCONCE_ERROR_OUT_OF_MEMORY, out_of_memory_text(*this));
        cap_pool();
        return token;
    }

    void set_limit(std::uint64_t bytes) override {
        limit_ = bytes;
        cap_pool();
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
    /// Leaves the pool what is not charged of the limit.
    void cap_pool() {
        const SelectedGpu selected(gpu_);
        const std::lock_guard lock(capping_);
        const double room = static_cast<double>(limit_) - static_cast<double>(charged_);
        pool::setMemoryFraction(limit_ == 0 ? 1.0 : std::clamp(room / static_cast<double>(facts_.memory), 0.0, 1.0),
                                gpu_);
    }

    c10::DeviceIndex gpu_;
    Gpu facts_;
    std::mutex capping_;
    std::atomic<std::uint64_t> limit_{0}, charged_{0};
    std::atomic<bool> lost_{false};
};

/// NVRTC opens this library by its bare name, which only the system's search path would find. It lies beside the
/// runtime.
void preload_nvrtc_builtins() {
    std::error_code unreadable;
    const auto folder = os::folder_holding(reinterpret_cast<void*>(&cudaGetDeviceCount));
    for (const auto& file : std::filesystem::directory_iterator(folder, unreadable)) {
        if (os::to_utf8(file.path().filename()).starts_with(cat("libnvrtc-builtins.so.", CUDART_VERSION / 1000, '.')))
            os::load_library(file.path(), SCONCE_ERROR_ENGINE);
    }
}

class TorchCuda final : public CudaPlatform {
public:
    const CudaSupport& support() override {
        std::call_once(searched_, [&] { support_ = find_gpus(); });
        return support_;
    }

    Device& device(int index) override {
        const std::vector<Gpu>& gpus = support().gpus;
        if (index >= std::ssize(gpus)) {
            fail(SCONCE_ERROR_DEVICE, "cuda:", index,
                 " cannot be used: ", gpus.empty() ? support_.problem : cat("the last GPU is cuda:", gpus.size() - 1),
                 ". device=cpu runs without a GPU");
        }
        const Gpu& gpu = gpus[static_cast<std::size_t>(index)];
        if (gpu.capability < oldest_capability) {
            fail(SCONCE_ERROR_DEVICE, "cuda:", index, ", ", gpu.name, ", is sm_", gpu.capability,
                 ", and this build needs sm_", oldest_capability, " or newer. device=cpu runs without a GPU");
        }
        const std::lock_guard lock(mutex_);
        if (started_.empty()) preload_nvrtc_builtins();
        try {
            return started_.try_emplace(index, index, gpu).first->second;
        } catch (const c10::Error& error) {
            fail(SCONCE_ERROR_DEVICE, "cuda:", index, " does not work: ", error.what_without_backtrace());
        }
    }

    std::string try_nvrtc() override {
        preload_nvrtc_builtins();
        nvrtcProgram program = nullptr;
        nvrtcResult code = nvrtcCreateProgram(&program, "__global__ void one(float* x) { *x = sqrtf(*x); }", nullptr, 0,
                                              nullptr, nullptr);
        if (code != NVRTC_SUCCESS) return nvrtcGetErrorString(code);
        code = nvrtcCompileProgram(program, 0, nullptr);
        static_cast<void>(nvrtcDestroyProgram(&program));
        return code == NVRTC_SUCCESS ? "" : nvrtcGetErrorString(code);
    }

    void begin_range(const char* name) override { nvtxRangePushA(name); }
    void end_range() override { nvtxRangePop(); }

private:
    std::once_flag searched_;
    CudaSupport support_;
    std::mutex mutex_;
    std::map<int, CudaDevice> started_;
};

}  // namespace

CudaPlatform& libtorch_cuda() { return immortal<TorchCuda>(); }

}  // namespace sconce
