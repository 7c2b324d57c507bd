#include "transport/operation.hpp"

#include <atomic>
#include <cstring>

#include "base/error.hpp"
#include "os/file.hpp"
#include "transport/pinned_buffer.hpp"

namespace sconce {
namespace {

std::atomic<std::uint64_t> last_id{0};

}  // namespace

Operation::Operation(std::shared_ptr<BufferPool> pool)
    : id_(++last_id), pool_(pool ? std::move(pool) : std::make_shared<BufferPool>(0)) {}

Slice Operation::hold(Slice slice) {
    const std::lock_guard lock(holding_);
    if (slice.buffer) held_.push_back(slice);
    return slice;
}

Slice Operation::lease(std::uint64_t size, Purpose purpose) { return hold(pool_->take(size, purpose)); }

Slice Operation::lease_idle(std::uint64_t size, Purpose purpose) { return hold(pool_->take_idle(size, purpose)); }

std::uint64_t Operation::held_bytes() const {
    const std::lock_guard lock(holding_);
    std::uint64_t bytes = 0;
    for (const Slice& slice : held_) bytes += slice.span.length;
    return bytes;
}

std::vector<Slice> Operation::slices() const {
    const std::lock_guard lock(holding_);
    return held_;
}

void Operation::drop_buffers() {
    std::vector<Slice> dropped_after_the_lock;
    const std::lock_guard lock(holding_);
    held_.swap(dropped_after_the_lock);
}

Span Operation::stage(std::span<const std::byte> bytes) {
    if (bytes.empty()) return {};
    if (std::optional<Slice> lent = PinnedBuffer::within(bytes)) return hold(std::move(*lent)).span;
    const Slice copy = lease(bytes.size(), Purpose::input);
    std::memcpy(copy.bytes().data(), bytes.data(), bytes.size());
    return copy.span;
}

std::optional<Slice> Operation::in_place(const Rows& rows, const Slice& home) {
    return home.buffer ? home.part(rows.extent()) : PinnedBuffer::within(rows.extent());
}

FrameBlock Operation::stage(const Frame& frame, const Slice& home) {
    FrameBlock block = block_of(frame);
    for (const Rows& rows : frame.used_planes()) {
        if (std::optional<Slice> lent = in_place(rows, home)) {
            block.planes.push_back({hold(std::move(*lent)).span, rows.stride});
        } else {
            const Slice copy = lease(rows.packed_bytes(), Purpose::input);
            rows.pack_into(copy.bytes().data());
            block.planes.push_back({copy.span, static_cast<std::int64_t>(rows.row_bytes)});
        }
    }
    return block;
}

Span Operation::stage_file(const std::filesystem::path& path, std::uint64_t limit) {
    Slice content;
    os::read_file(path, std::min(limit, BufferPool::largest), [&](std::size_t size) {
        content = lease(size, Purpose::scratch);
        return content.bytes().data();
    });
    return content.span;
}

Slice Operation::slice_of(const Span& span) const {
    if (span.length == 0) return {};
    const std::lock_guard lock(holding_);
    for (const Slice& held : held_) {
        const std::uint64_t size = held.buffer->size();
        if (held.span.buffer == span.buffer && span.offset <= size && span.length <= size - span.offset)
            return {held.buffer, span};
    }
    fail(SCONCE_ERROR_INTERNAL, "the engine refers to memory that is not part of request ", id_);
}

Slice Operation::slice_holding(const void* address) const {
    const std::lock_guard lock(holding_);
    for (const Slice& held : held_) {
        if (held.part({static_cast<const std::byte*>(address), 1})) return held;
    }
    return {};
}

void Operation::finished(message::Finished&& /*finished*/) {
    fail(SCONCE_ERROR_INTERNAL, "operation ", id_, " is no request");
}

}  // namespace sconce
