#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/alloc_cpu.h>

#include <chrono>
#include <cstring>

#include "base/error.hpp"
#include "base/immortal.hpp"
#include "memory/devices.hpp"
#include "memory/host_pool.hpp"

namespace sconce {
namespace {

/// Only threads that own a CPU stream draw on the pool, so a host that uses the same LibTorch is not capped.
thread_local bool on_cpu_stream = false;

class PoolAllocator final : public c10::Allocator {
public:
    c10::DataPtr allocate(std::size_t bytes) override {
        void* data = on_cpu_stream && bytes > 0 ? take(bytes, HostPool::User::network) : c10::alloc_cpu(bytes);
        return {data, data, &give_back, c10::Device(c10::kCPU)};
    }

    c10::DeleterFnPtr raw_deleter() const override { return &give_back; }

    void copy_data(void* target, const void* source, std::size_t bytes) const override {
        default_copy_data(target, source, bytes);
    }

    static void* take(std::uint64_t bytes, HostPool::User user) {
        void* data = immortal<HostPool>().allocate(bytes, user);
        if (data == nullptr) fail(SCONCE_ERROR_OUT_OF_MEMORY, out_of_memory_text(cpu_device()));
        if (checking_memory()) std::memset(data, 0xFF, bytes);
        return data;
    }

    static void give_back(void* data) {
        if (!immortal<HostPool>().release(data)) c10::free_cpu(data);
    }
};

class CpuStream final : public Stream {
public:
    CpuStream() { on_cpu_stream = true; }
    ~CpuStream() override { on_cpu_stream = false; }

    Device& device() const override { return cpu_device(); }
    void* native() const override { return nullptr; }

    std::shared_ptr<void> allocate(std::uint64_t bytes) override {
        return {PoolAllocator::take(bytes, HostPool::User::lane), &PoolAllocator::give_back};
    }

    void upload(void* target, const Rows& rows) override {
        Rows{rows.extent().data(), static_cast<std::int64_t>(rows.pitch()), rows.row_bytes, rows.count}.pack_into(
            static_cast<std::byte*>(target));
    }

    void download(void* target, const void* source, std::uint64_t bytes) override {
        std::memcpy(target, source, bytes);
    }
    void clear(void* target, std::uint64_t bytes) override { std::memset(target, 0, bytes); }
    void wait() override {}

    void mark(std::size_t slot) override {
        if (slot >= marks_.size()) marks_.resize(slot + 1);
        marks_[slot] = std::chrono::steady_clock::now();
    }

    double milliseconds(std::size_t from_slot, std::size_t to_slot) override {
        return std::chrono::duration<double, std::milli>(marks_.at(to_slot) - marks_.at(from_slot)).count();
    }

    void stall() override {}

    std::unique_ptr<Graph> capture(const std::function<void()>& /*work*/) override {
        fail(SCONCE_ERROR_UNSUPPORTED, "the CPU has no graphs");
    }

private:
    std::vector<std::chrono::steady_clock::time_point> marks_;
};

class CpuDevice final : public Device {
public:
    CpuDevice() { c10::SetCPUAllocator(&immortal<PoolAllocator>(), 1); }

    int index() const override { return cpu_index; }
    bool shares_host_memory() const override { return !checking_memory(); }
    std::unique_ptr<Stream> make_stream(Priority /*priority*/) override { return std::make_unique<CpuStream>(); }
    std::shared_ptr<void> pin(std::span<std::byte> /*memory*/) override { return nullptr; }
    DeviceUsage usage() override { return {immortal<HostPool>().usage()}; }
    void set_limit(std::uint64_t bytes) override { immortal<HostPool>().set_limit(bytes); }
    void trim() override { immortal<HostPool>().trim(); }
    bool is_lost() override { return false; }
};

}  // namespace

Device& cpu_device() { return immortal<CpuDevice>(); }

}  // namespace sconce
