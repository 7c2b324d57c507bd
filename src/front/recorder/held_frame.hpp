#pragma once

#include <memory>

#include "base/frame.hpp"
#include "transport/operation.hpp"

namespace sconce::line {

/// All the pixels of a frame, also those outside its region of interest.
class HeldFrame {
public:
    /// Keeps a frame readable for as long as `operation` has its buffers. `staged` is its window there.
    /// It copies only pixels that the operation does not have.
    static HeldFrame with(Operation& operation, const sconce_frame& given, const FrameBlock& staged);

    /// The same pixels, without padding and in memory that is its own.
    HeldFrame detached() const;

    /// Its region of interest is the whole frame.
    const Frame& whole() const { return whole_; }

    /// As the host gave it, which may be all zero.
    const sconce_rect& roi() const { return roi_; }
    std::uint64_t bytes() const { return whole_.planes[0].packed_bytes() * whole_.format->planes(); }

private:
    Frame whole_;
    sconce_rect roi_{};
    std::shared_ptr<std::byte[]> own_;
};

}  // namespace sconce::line
