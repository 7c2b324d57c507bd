#pragma once

#include <optional>

#include "transport/buffers.hpp"
#include "transport/handles.hpp"

namespace sconce {

/// Memory behind a sconce_buffer handle.
class PinnedBuffer final : public Handled {
public:
    static constexpr const char* kind_name = "buffer";
    const char* kind() const override { return kind_name; }

    /// Only memory that is `read_in_place` is found by within(). Pinning a buffer for one use costs more than a copy.
    PinnedBuffer(Slice slice, bool read_in_place);
    ~PinnedBuffer() override;
    PinnedBuffer(const PinnedBuffer&) = delete;
    PinnedBuffer& operator=(const PinnedBuffer&) = delete;

    /// `bytes` as a slice, if they start in lent memory. Fails if they do not also end there.
    static std::optional<Slice> within(std::span<const std::byte> bytes);

private:
    Slice slice_;
};

}  // namespace sconce
