// Host memory that the front library owns and the engine may read, write and pin.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "os/mapping.hpp"
#include "protocol/device_facts.hpp"
#include "protocol/frame_block.hpp"

namespace sconce {

/// An engine that buffers are attached to.
class BufferUser {
public:
    virtual ~BufferUser() = default;
    virtual void attach(std::uint64_t buffer, const os::Mapping& mapping) = 0;
    virtual void detach(std::uint64_t buffer) noexcept = 0;
};

/// An engine that it is attached to knows it for as long as both live.
class SharedBuffer {
public:
    explicit SharedBuffer(std::uint64_t size);
    ~SharedBuffer();
    SharedBuffer(const SharedBuffer&) = delete;
    SharedBuffer& operator=(const SharedBuffer&) = delete;

    std::uint64_t id() const { return id_; }
    std::byte* data() const { return mapping_.data(); }
    std::uint64_t size() const { return mapping_.size(); }

    /// On return it is attached to `user`, by this thread or another.
    void attach_once(const std::shared_ptr<BufferUser>& user);

private:
    os::Mapping mapping_;
    std::uint64_t id_;
    std::mutex mutex_;
    std::vector<std::weak_ptr<BufferUser>> attached_to_;
};

/// Bytes in a buffer, which is not reused while any slice of it lives.
struct Slice {
    std::shared_ptr<SharedBuffer> buffer;
    Span span;

    std::span<std::byte> bytes() const {
        return {buffer ? buffer->data() + span.offset : nullptr, static_cast<std::size_t>(span.length)};
    }

    /// `wanted` as a slice, if they start in this one. Fails if they do not also end there.
    std::optional<Slice> part(std::span<const std::byte> wanted) const;
};

class BufferPool : public std::enable_shared_from_this<BufferPool> {
public:
    static constexpr std::uint64_t largest = std::min<std::uint64_t>(std::uint64_t{1} << 33, SIZE_MAX / 2);

    /// A `limit` of zero is none.
    explicit BufferPool(std::uint64_t limit) { usage_.limit = limit; }

    /// The smallest idle buffer that fits, or else a new one. Slices may outlive the pool.
    Slice take(std::uint64_t size, Purpose purpose);

    /// All of the smallest idle buffer that fits. Empty if there is none.
    Slice take_idle(std::uint64_t size, Purpose purpose);

    /// Frees what is idle.
    void trim();

    /// The same, and from now on whatever comes back.
    void close();

    PoolUsage usage();

private:
    using Key = std::pair<Purpose, std::uint64_t>;

    /// Null if there is none. Call it under the lock.
    std::unique_ptr<SharedBuffer> find_idle(std::uint64_t size, Purpose purpose);
    std::unique_ptr<SharedBuffer> find_or_make(std::uint64_t size, Purpose purpose);
    Slice hand_out(std::unique_ptr<SharedBuffer> buffer, std::uint64_t size, Purpose purpose);
    void give_back(std::unique_ptr<SharedBuffer> buffer, Purpose purpose) noexcept;

    std::mutex mutex_;
    std::multimap<Key, std::unique_ptr<SharedBuffer>> idle_;
    PoolUsage usage_;
    bool closed_ = false;
};

}  // namespace sconce
