#include "transport/buffers.hpp"

#include <atomic>

#include "base/error.hpp"

namespace sconce {
namespace {

std::atomic<std::uint64_t> last_buffer_id{0};

}  // namespace

SharedBuffer::SharedBuffer(std::uint64_t size) : mapping_(size), id_(++last_buffer_id) {}

SharedBuffer::~SharedBuffer() {
    for (const std::weak_ptr<BufferUser>& known : attached_to_) {
        if (const auto user = known.lock()) user->detach(id_);
    }
}

void SharedBuffer::attach_once(const std::shared_ptr<BufferUser>& user) {
    const std::lock_guard lock(mutex_);
    const auto is_same = [&](const std::weak_ptr<BufferUser>& known) { return known.lock() == user; };
    if (std::any_of(attached_to_.begin(), attached_to_.end(), is_same)) return;
    std::erase_if(attached_to_, [](const std::weak_ptr<BufferUser>& known) { return known.expired(); });
    attached_to_.reserve(attached_to_.size() + 1);
    user->attach(id_, mapping_);
    attached_to_.emplace_back(user);
}

std::optional<Slice> Slice::part(std::span<const std::byte> wanted) const {
    // An address below the start wraps round to a large offset.
    const std::uint64_t offset =
        reinterpret_cast<std::uintptr_t>(wanted.data()) - reinterpret_cast<std::uintptr_t>(bytes().data());
    if (offset >= span.length) return std::nullopt;
    if (wanted.size() > span.length - offset) {
        fail(SCONCE_ERROR_FRAME, wanted.size(), " bytes at offset ", offset, " run past the end of a lent buffer of ",
             span.length);
    }
    return Slice{buffer, {span.buffer, span.offset + offset, wanted.size()}};
}

Slice BufferPool::take(std::uint64_t size, Purpose purpose) {
    if (size == 0) return {};
    if (size > largest) {
        fail(SCONCE_ERROR_OUT_OF_MEMORY, "a buffer of ", size_text(size), " is above the limit of ",
             size_text(largest));
    }
    return hand_out(find_or_make(os::Mapping::round_up(size), purpose), size, purpose);
}

Slice BufferPool::take_idle(std::uint64_t size, Purpose purpose) {
    std::unique_lock lock(mutex_);
    std::unique_ptr<SharedBuffer> buffer = purpose == Purpose::lent ? nullptr : find_idle(size, purpose);
    lock.unlock();
    if (!buffer) return {};
    const std::uint64_t whole = buffer->size();
    return hand_out(std::move(buffer), whole, purpose);
}

Slice BufferPool::hand_out(std::unique_ptr<SharedBuffer> buffer, std::uint64_t size, Purpose purpose) {
    const auto come_back = [pool = weak_from_this(), purpose](SharedBuffer* returned) {
        std::unique_ptr<SharedBuffer> owned(returned);
        if (const auto alive = pool.lock()) alive->give_back(std::move(owned), purpose);
    };
    const std::shared_ptr<SharedBuffer> shared(buffer.release(), come_back);
    return {shared, {shared->id(), 0, size}};
}

std::unique_ptr<SharedBuffer> BufferPool::find_idle(std::uint64_t size, Purpose purpose) {
    const auto fit = idle_.lower_bound({purpose, size});
    if (fit == idle_.end() || fit->first.first != purpose) return nullptr;
    usage_.in_use += fit->second->size();
    return std::move(idle_.extract(fit).mapped());
}

std::unique_ptr<SharedBuffer> BufferPool::find_or_make(std::uint64_t size, Purpose purpose) {
    decltype(idle_) discarded;  // unpinning is slow, and waits until the lock is free
    const std::lock_guard lock(mutex_);
    if (std::unique_ptr<SharedBuffer> idle = find_idle(size, purpose)) return idle;
    if (usage_.limit != 0 && usage_.in_use + size > usage_.limit) {
        fail(SCONCE_ERROR_OUT_OF_MEMORY, size_text(size), " more would exceed pinned_limit=", size_text(usage_.limit),
             ", with ", size_text(usage_.in_use), " in use. Release results and lent buffers, or raise the limit");
    }
    const auto discard = [&](auto entry) {
        usage_.bytes -= entry->second->size();
        discarded.insert(idle_.extract(entry));
    };
    // The new buffer takes the place of one that was too small, so growing frames leave no trail behind.
    const auto larger = idle_.lower_bound({purpose, size});
    if (larger != idle_.begin() && std::prev(larger)->first.first == purpose) discard(std::prev(larger));
    while (usage_.limit != 0 && usage_.bytes + size > usage_.limit) discard(idle_.begin());
    auto buffer = std::make_unique<SharedBuffer>(size);
    usage_.bytes += size;
    usage_.in_use += size;
    ++usage_.allocations;
    return buffer;
}

void BufferPool::give_back(std::unique_ptr<SharedBuffer> buffer, Purpose purpose) noexcept {
    const std::uint64_t size = buffer->size();
    const std::lock_guard lock(mutex_);
    usage_.in_use -= size;
    try {
        if (!closed_) idle_.emplace(Key{purpose, size}, nullptr)->second.swap(buffer);
    } catch (const std::bad_alloc&) {
        // Then it is freed instead of kept.
    }
    if (buffer) usage_.bytes -= size;
}

void BufferPool::trim() {
    decltype(idle_) discarded;
    const std::lock_guard lock(mutex_);
    idle_.swap(discarded);
    usage_.bytes = usage_.in_use;
}

void BufferPool::close() {
    {
        const std::lock_guard lock(mutex_);
        closed_ = true;
    }
    trim();
}

PoolUsage BufferPool::usage() {
    const std::lock_guard lock(mutex_);
    return usage_;
}

}  // namespace sconce
