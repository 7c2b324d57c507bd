#pragma once

#include <optional>

#include "transport/buffers.hpp"

namespace sconce {

/// Memory that is lent to the host. A frame that lies in it is read without a copy.
class PinnedBuffer {
public:
    explicit PinnedBuffer(Slice slice);
    ~PinnedBuffer();
    PinnedBuffer(const PinnedBuffer&) = delete;
    PinnedBuffer& operator=(const PinnedBuffer&) = delete;

    /// As Slice::part, for all lent memory.
    static std::optional<Slice> within(std::span<const std::byte> bytes);

private:
    Slice slice_;
};

}  // namespace sconce
