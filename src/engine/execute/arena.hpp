#pragma once

#include <algorithm>
#include <vector>

#include "task/task.hpp"

namespace sconce {

/// Cuts a few leases into the many small buffers of a request's tiles or crops.
class Arena {
public:
    Arena(const HostMemory& source, Purpose purpose) : source_(source), purpose_(purpose) {}
    Arena(const Arena&) = delete;
    Arena& operator=(const Arena&) = delete;

    const HostMemory& memory() const { return memory_; }

    /// All that it has given out is free again.
    void rewind() { current_ = used_ = 0; }

    std::span<const std::byte> bytes_of(const Span& span) const {
        for (const HostBuffer& lease : leases_) {
            if (lease.span.buffer == span.buffer && span.length > 0)
                return lease.bytes.subspan(span.offset - lease.span.offset, span.length);
        }
        return {};
    }

private:
    HostBuffer take(std::uint64_t bytes) {
        constexpr std::uint64_t alignment = 64;
        for (; current_ < leases_.size() && used_ + bytes > leases_[current_].bytes.size(); used_ = 0) ++current_;
        if (current_ == leases_.size())
            leases_.push_back(
                source_(std::max(bytes, leases_.empty() ? 65536 : 2 * leases_.back().span.length), purpose_));
        const HostBuffer& lease = leases_[current_];
        const HostBuffer part{lease.bytes.subspan(used_, bytes), lease.part(used_, bytes)};
        used_ += (bytes + alignment - 1) / alignment * alignment;
        return part;
    }

    const HostMemory& source_;
    Purpose purpose_;
    HostMemory memory_ = [this](std::uint64_t bytes, Purpose /*purpose*/) { return take(bytes); };
    std::vector<HostBuffer> leases_;
    std::size_t current_ = 0;
    std::uint64_t used_ = 0;
};

}  // namespace sconce
