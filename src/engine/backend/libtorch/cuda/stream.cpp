#include "libtorch/cuda/stream.hpp"

#include <ATen/cuda/CUDAContextLight.h>
#include <ATen/cuda/CUDAGraph.h>
#include <ATen/cudnn/Handle.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAFunctions.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <map>
#include <thread>

#include "base/immortal.hpp"
#include "memory/cuda/check.hpp"

namespace sconce {
namespace {

namespace pool = c10::cuda::CUDACachingAllocator;

template <class Handle, cudaError_t (*destroy)(Handle)>
struct Destroy {
    void operator()(Handle handle) const { static_cast<void>(destroy(handle)); }
};

template <class Handle, cudaError_t (*destroy)(Handle)>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<Handle, destroy>>;

/// A stream that no one else has. LibTorch's own come from a small ring, and two lanes could meet on one.
/// They are kept for the next lane, because the caching allocator files its blocks by stream.
class OwnStream {
public:
    OwnStream(int gpu, Priority priority) : kind_(gpu, priority) {
        // c10 may hold a GPU that this thread is to return to, and prefers that to what cudaSetDevice has set.
        check_cuda(c10::cuda::SetDevice(static_cast<c10::DeviceIndex>(gpu), true), "select the GPU");
        auto& spares = immortal<Spares>();
        const std::lock_guard lock(spares.mutex);
        if (auto spare = spares.of_kind.extract(kind_)) {
            stream_ = spare.mapped();
        } else {
            // Lower numbers go first, and a graph runs at the priority of the stream that launches it.
            int lowest = 0;
            int highest = 0;
            check_cuda(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "read the streams' priorities");
            const int level = lowest + (highest - lowest) * (static_cast<int>(priority) + 1) / 2;
            check_cuda(cudaStreamCreateWithPriority(&stream_, cudaStreamNonBlocking, level), "create a stream");
        }
    }

    ~OwnStream() {
        static_cast<void>(cudaStreamSynchronize(stream_));
        release_workspaces(at::cuda::cublas_handle_stream_to_workspace());
        release_workspaces(at::cuda::cublaslt_handle_stream_to_workspace());
        auto& spares = immortal<Spares>();
        const std::lock_guard lock(spares.mutex);
        spares.of_kind.emplace(kind_, stream_);
    }

    OwnStream(const OwnStream&) = delete;
    OwnStream& operator=(const OwnStream&) = delete;

    cudaStream_t get() const { return stream_; }

private:
    struct Spares {
        std::mutex mutex;
        std::multimap<std::pair<int, Priority>, cudaStream_t> of_kind;
    };

    /// LibTorch keeps one for each pair of a cuBLAS handle and a stream, and never frees it.
    void release_workspaces(at::cuda::WorkspaceMapWithMutex& workspaces) const {
        const std::lock_guard lock(workspaces.mutex);
        std::erase_if(workspaces.map, [&](const auto& entry) { return std::get<1>(entry.first) == stream_; });
    }

    std::pair<int, Priority> kind_;
    cudaStream_t stream_ = nullptr;
};

/// Not at::cuda::CUDAGraph, which leaves the allocator in capture mode when a capture fails.
class CudaGraph final : public Graph {
public:
    /// The first stream launches it, and the others may take part.
    CudaGraph(c10::DeviceIndex gpu, const std::vector<cudaStream_t>& streams) : gpu_(gpu), stream_(streams[0]) {
        pool::beginAllocateToPool(gpu_, memory_,
                                  [streams](cudaStream_t other) { return std::ranges::count(streams, other) > 0; });
    }

    ~CudaGraph() override {
        executable_.reset();
        pool::releasePool(gpu_, memory_);
    }

    void record(const std::function<void()>& work) {
        std::exception_ptr failure;
        try {
            check_cuda(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal), "begin a capture");
            work();
        } catch (...) {
            failure = std::current_exception();
        }
        cudaGraph_t recorded = nullptr;
        const cudaError_t ended = cudaStreamEndCapture(stream_, &recorded);
        const Owned<cudaGraph_t, cudaGraphDestroy> graph(ended == cudaSuccess ? recorded : nullptr);
        static_cast<void>(cudaGetLastError());
        pool::endAllocateToPool(gpu_, memory_);
        if (failure) std::rethrow_exception(failure);
        check_cuda(ended, "end a capture");

        cudaGraphExec_t executable = nullptr;
        check_cuda(cudaGraphInstantiateWithFlags(&executable, graph.get(), 0), "instantiate a graph");
        executable_.reset(executable);
    }

    void replay() override { check_cuda(cudaGraphLaunch(executable_.get(), stream_), "launch a graph"); }

private:
    c10::DeviceIndex gpu_;
    cudaStream_t stream_;
    c10::MempoolId_t memory_ = at::cuda::graph_pool_handle();
    Owned<cudaGraphExec_t, cudaGraphExecDestroy> executable_;
};

Owned<cudaEvent_t, cudaEventDestroy> make_event(unsigned flags) {
    cudaEvent_t event = nullptr;
    check_cuda(cudaEventCreateWithFlags(&event, flags), "create an event");
    return Owned<cudaEvent_t, cudaEventDestroy>(event);
}

class CudaStream final : public Stream {
public:
    CudaStream(Device& device, Priority priority)
        : device_(device), priority_(priority), stream_(device.index(), priority) {
        c10::cuda::setCurrentCUDAStream(c10::cuda::getStreamFromExternal(stream_.get(), gpu()));
    }

    Device& device() const override { return device_; }
    void* native() const override { return stream_.get(); }

    std::shared_ptr<void> allocate(std::uint64_t bytes) override {
        try {
            const auto block = std::make_shared<c10::DataPtr>(pool::get()->allocate(bytes));
            if (checking_memory()) fill(block->get(), 0xFF, bytes);
            return {block, block->get()};
        } catch (const c10::OutOfMemoryError&) {
            fail(SCONCE_ERROR_OUT_OF_MEMORY, out_of_memory_text(device_));
        }
    }

    void upload(void* target, const Rows& rows) override {
        const void* source = rows.extent().data();
        check_cuda(rows.pitch() == rows.row_bytes
                       ? cudaMemcpyAsync(target, source, rows.packed_bytes(), cudaMemcpyHostToDevice, stream_.get())
                       : cudaMemcpy2DAsync(target, rows.row_bytes, source, rows.pitch(), rows.row_bytes, rows.count,
                                           cudaMemcpyHostToDevice, stream_.get()),
                   "upload");
    }

    const void* mapped(const void* host) const override {
        cudaPointerAttributes facts{};
        check_cuda(cudaPointerGetAttributes(&facts, host), "look at a frame's memory");
        return facts.type == cudaMemoryTypeHost ? facts.devicePointer : nullptr;
    }

    void download(void* target, const void* source, std::uint64_t bytes) override {
        check_cuda(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDeviceToHost, stream_.get()), "download");
    }

    void clear(void* target, std::uint64_t bytes) override { fill(target, 0, bytes); }
    void wait() override { check_cuda(cudaStreamSynchronize(stream_.get()), "finish a frame"); }

    // The pool gives a block back only to the stream that took it. A side stream works only after a fork, which
    // follows every earlier use of its blocks, and the caller keeps the parts' inputs until the join.
    void side_by_side(std::span<const std::function<void()>> parts) override {
        constexpr std::size_t most_sides = 3;  // each has segments of its own in the pool
        const std::size_t wanted = std::min(parts.size() - 1, most_sides);
        while (sides_.size() < wanted && !capturing_) sides_.emplace_back(device_.index(), priority_);
        const std::size_t sides = std::min(wanted, sides_.size());
        const auto stream_of = [&](std::size_t part) {
            return part % (sides + 1) == 0 ? stream_.get() : sides_[part % (sides + 1) - 1].get();
        };
        for (std::size_t side = 1; side <= sides; ++side) make_wait(stream_of(side), stream_.get());
        std::exception_ptr failure;
        try {
            for (std::size_t part = 0; part < parts.size(); ++part) {
                const c10::cuda::CUDAStreamGuard current(c10::cuda::getStreamFromExternal(stream_of(part), gpu()));
                parts[part]();
            }
        } catch (...) {
            failure = std::current_exception();
        }
        for (std::size_t side = 1; side <= sides; ++side) make_wait(stream_.get(), stream_of(side));
        if (failure) std::rethrow_exception(failure);
    }

    void mark(std::size_t slot) override {
        while (slot >= marks_.size()) marks_.push_back(make_event(cudaEventDefault));
        check_cuda(cudaEventRecord(marks_[slot].get(), stream_.get()), "record an event");
    }

    double milliseconds(std::size_t from_slot, std::size_t to_slot) override {
        float elapsed = 0;
        check_cuda(cudaEventElapsedTime(&elapsed, marks_.at(from_slot).get(), marks_.at(to_slot).get()),
                   "time a stage");
        return elapsed;
    }

    void stall() override {
        const cudaHostFn_t sleep = [](void* /*unused*/) { std::this_thread::sleep_for(std::chrono::milliseconds(20)); };
        check_cuda(cudaLaunchHostFunc(stream_.get(), sleep, nullptr), "hold a stream back");
    }

    std::unique_ptr<Graph> capture(const std::function<void()>& work) override {
        wait();
        const std::lock_guard lock(capture_mutex());
        std::vector<cudaStream_t> streams{stream_.get()};
        for (const OwnStream& side : sides_) streams.push_back(side.get());
        auto graph = std::make_unique<CudaGraph>(gpu(), streams);
        const std::shared_ptr<void> until_the_end(nullptr, [this](void* /*nothing*/) { capturing_ = false; });
        capturing_ = true;
        graph->record(work);
        return graph;
    }

private:
    c10::DeviceIndex gpu() const { return static_cast<c10::DeviceIndex>(device_.index()); }

    void fill(void* target, int value, std::uint64_t bytes) {
        check_cuda(cudaMemsetAsync(target, value, bytes, stream_.get()), "fill memory");
    }

    /// A wait is for what the event held at the time, so one event serves them all.
    void make_wait(cudaStream_t later, cudaStream_t earlier) {
        check_cuda(cudaEventRecord(order_.get(), earlier), "record an event");
        check_cuda(cudaStreamWaitEvent(later, order_.get(), 0), "order two streams");
    }

    Device& device_;
    Priority priority_;
    OwnStream stream_;
    std::deque<OwnStream> sides_;
    bool capturing_ = false;
    Owned<cudaEvent_t, cudaEventDestroy> order_ = make_event(cudaEventDisableTiming);
    std::vector<Owned<cudaEvent_t, cudaEventDestroy>> marks_;
};

}  // namespace

std::unique_ptr<Stream> make_cuda_stream(Device& device, Priority priority) {
    return std::make_unique<CudaStream>(device, priority);
}

void* current_cuda_stream(int index) {
    return c10::cuda::getCurrentCUDAStream(static_cast<c10::DeviceIndex>(index)).stream();
}

void* current_cudnn_handle() { return at::native::getCudnnHandle(); }

void* current_cublas_handle() { return at::cuda::getCurrentCUDABlasLtHandle(); }

std::mutex& capture_mutex() {
    struct Lock {
        std::mutex mutex;
    };
    return immortal<Lock>().mutex;
}

}  // namespace sconce
