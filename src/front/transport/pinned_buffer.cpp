#include "transport/pinned_buffer.hpp"

#include "base/immortal.hpp"

namespace sconce {
namespace {

struct Lent {
    std::mutex mutex;
    std::map<std::uintptr_t, const Slice*> by_address;
};

std::uintptr_t address_of(std::span<const std::byte> bytes) { return reinterpret_cast<std::uintptr_t>(bytes.data()); }

}  // namespace

PinnedBuffer::PinnedBuffer(Slice slice) : slice_(std::move(slice)) {
    auto& lent = immortal<Lent>();
    const std::lock_guard lock(lent.mutex);
    lent.by_address.emplace(address_of(slice_.bytes()), &slice_);
}

PinnedBuffer::~PinnedBuffer() {
    auto& lent = immortal<Lent>();
    const std::lock_guard lock(lent.mutex);
    lent.by_address.erase(address_of(slice_.bytes()));
}

std::optional<Slice> PinnedBuffer::within(std::span<const std::byte> bytes) {
    auto& lent = immortal<Lent>();
    const std::lock_guard lock(lent.mutex);
    const auto after = lent.by_address.upper_bound(address_of(bytes));
    if (after == lent.by_address.begin()) return std::nullopt;
    return std::prev(after)->second->part(bytes);
}

}  // namespace sconce
