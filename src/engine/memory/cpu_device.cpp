#include <chrono>
#include <cstring>

#include "base/error.hpp"
#include "base/immortal.hpp"
#include "memory/devices.hpp"
#include "memory/host_pool.hpp"

namespace sconce {
namespace {

class CpuStream final : public Stream {
public:
    Device& device() const override { return cpu_device(); }
    void* native() const override { return nullptr; }

    std::shared_ptr<void> allocate(std::uint64_t bytes) override {
        return {allocate_host(bytes, HostPool::User::lane), release_host};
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
    int index() const override { return cpu_index; }
    std::string identity() const override { return name(); }
    bool shares_host_memory() const override { return !checking_memory(); }
    std::unique_ptr<Stream> make_stream(Priority /*priority*/) override { return std::make_unique<CpuStream>(); }
    std::shared_ptr<void> pin(std::span<std::byte> /*memory*/) override { return nullptr; }
    DeviceUsage usage() override { return {immortal<HostPool>().usage()}; }

    /// Pages that are never touched cost nothing.
    std::shared_ptr<void> charge(std::uint64_t bytes) override { return {allocate_host(bytes), release_host}; }

    void set_limit(std::uint64_t bytes) override { immortal<HostPool>().set_limit(bytes); }
    void trim() override { immortal<HostPool>().trim(); }
    bool is_lost() override { return false; }
};

}  // namespace

Device& cpu_device() { return immortal<CpuDevice>(); }

void* allocate_host(std::uint64_t bytes, HostPool::User user) {
    void* data = immortal<HostPool>().allocate(bytes, user);
    if (data == nullptr) fail(SCONCE_ERROR_OUT_OF_MEMORY, out_of_memory_text(cpu_device()));
    if (checking_memory()) std::memset(data, 0xFF, bytes);
    return data;
}

bool release_host(void* pointer) { return immortal<HostPool>().release(pointer); }

}  // namespace sconce
