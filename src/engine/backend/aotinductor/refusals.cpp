#include "backend/aotinductor/refusals.hpp"

#include <c10/core/CPUAllocator.h>
#include <c10/core/CachingDeviceAllocator.h>

#include "base/immortal.hpp"

namespace sconce {
namespace {

thread_local std::int64_t refused_on_cpu = 0;

class CountingAllocator final : public c10::Allocator {
public:
    CountingAllocator() : pool_(*c10::GetCPUAllocator()) { c10::SetCPUAllocator(this, 1); }

    c10::DataPtr allocate(std::size_t bytes) override {
        try {
            return pool_.allocate(bytes);
        } catch (...) {
            ++refused_on_cpu;
            throw;
        }
    }

    c10::DeleterFnPtr raw_deleter() const override { return pool_.raw_deleter(); }

    void copy_data(void* target, const void* source, std::size_t bytes) const override {
        pool_.copy_data(target, source, bytes);
    }

private:
    c10::Allocator& pool_;
};

}  // namespace

std::int64_t refused_allocations(const Device& device) {
    if (!device.is_cpu()) {
        const auto gpu = static_cast<c10::DeviceIndex>(device.index());
        return c10::getDeviceAllocator(c10::kCUDA)->getDeviceStats(gpu).num_ooms;
    }
    immortal<CountingAllocator>();
    return refused_on_cpu;
}

}  // namespace sconce
