// The CPU or one GPU: its pool of memory, and streams of work on it. The stages are written against this alone,
// so one body of code serves both.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/frame.hpp"
#include "base/tensor.hpp"
#include "memory/threads.hpp"
#include "protocol/device_facts.hpp"

namespace sconce {

class Device;

/// Recorded work that can be launched again.
class Graph {
public:
    virtual ~Graph() = default;
    virtual void replay() = 0;
};

/// Work in order. It belongs to the thread that made it, and the networks on that thread use it too.
class Stream {
public:
    Stream();
    virtual ~Stream();
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;

    /// The calling thread's. Only lanes have one.
    static bool exists();
    static Stream& current();

    /// For parallel_rows().
    os::ThreadPool& helpers() { return helpers_; }

    virtual Device& device() const = 0;

    /// The cudaStream_t, or null on the CPU.
    virtual void* native() const = 0;

    /// From the device's pool. It may be dropped while this stream's earlier work still uses it.
    virtual std::shared_ptr<void> allocate(std::uint64_t bytes) = 0;

    /// Copies `rows` from the host, lowest address first and without padding. Pinned rows must stay as they are
    /// until the next wait(); others are free on return.
    virtual void upload(void* target, const Rows& rows) = 0;

    /// The address at which kernels can read that host memory, or null if they cannot.
    virtual const void* mapped(const void* host) const { return host; }

    /// The host may read `target` after the next wait().
    virtual void download(void* target, const void* source, std::uint64_t bytes) = 0;

    virtual void clear(void* target, std::uint64_t bytes) = 0;
    virtual void wait() = 0;

    /// Runs work whose parts share nothing that they change, at once if the device can. Later work follows them all.
    /// Only LibTorch's operators, and kernels that are launched on their stream, may be in it.
    virtual void side_by_side(std::span<const std::function<void()>> parts) {
        for (const std::function<void()>& part : parts) part();
    }

    /// The first slots are for a lane's stages, and the rest for profiling.
    static constexpr std::size_t stage_slots = 8;

    /// Notes when the stream gets here. Slots are numbered from 0, and can be read after the next wait().
    virtual void mark(std::size_t slot) = 0;
    virtual double milliseconds(std::size_t from_slot, std::size_t to_slot) = 0;

    /// Holds the stream back briefly, so that the marks that follow time the device and not the launching.
    virtual void stall() = 0;

    /// Records what `work` launches, without running it. Fails if that cannot be done.
    virtual std::unique_ptr<Graph> capture(const std::function<void()>& work) = 0;

    void upload(void* target, std::span<const std::byte> bytes) {
        upload(target, Rows{bytes.data(), static_cast<std::int64_t>(bytes.size()), bytes.size(), 1});
    }

private:
    os::ThreadPool helpers_;
};

class Device {
public:
    virtual ~Device() = default;

    /// A GPU's index, or cpu_index.
    virtual int index() const = 0;
    bool is_cpu() const { return index() == cpu_index; }

    /// "cpu" or "cuda:0".
    std::string name() const;

    /// "cpu", or the GPU's name, capability, driver and libraries: what code that was compiled for it depends on.
    virtual std::string identity() const = 0;

    /// Whether kernels can use the host's memory as it is.
    virtual bool shares_host_memory() const = 0;

    virtual std::unique_ptr<Stream> make_stream(Priority priority) = 0;

    /// Page-locks host memory for as long as the returned token lives. Null where that has no use.
    virtual std::shared_ptr<void> pin(std::span<std::byte> memory) = 0;

    virtual DeviceUsage usage() = 0;

    /// Counts memory that a library takes past the pool, for as long as the token lives. Fails above the limit.
    virtual std::shared_ptr<void> charge(std::uint64_t bytes) = 0;

    /// Zero lifts the limit.
    virtual void set_limit(std::uint64_t bytes) = 0;

    /// Returns the pool's idle memory to the system. It may hold up other streams, so frames never call it.
    virtual void trim() = 0;

    /// Whether an earlier fault has made the device unusable for this process.
    virtual bool is_lost() = 0;
};

/// The message for an allocation that the pool refused.
std::string out_of_memory_text(Device& device);

/// With SCONCE_CHECK_MEMORY=1 in the environment, new memory is filled with NaN and the CPU copies frames and
/// results as a GPU does, so that a missing copy or a read before a write shows in any test.
bool checking_memory();

}  // namespace sconce
