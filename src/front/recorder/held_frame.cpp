#include "recorder/held_frame.hpp"

#include "transport/pinned_buffer.hpp"

namespace sconce::line {

HeldFrame HeldFrame::with(Operation& operation, const sconce_frame& given, const FrameBlock& staged) {
    HeldFrame held;
    sconce_frame all = given;
    all.roi = {};
    held.whole_ = check_frame(all);
    held.roi_ = given.roi;
    const bool is_staged_whole = staged.roi.width == given.width && staged.roi.height == given.height;
    for (std::size_t i = 0; i < staged.planes.size(); ++i) {
        if (is_staged_whole) {
            const std::span<const std::byte> bytes = operation.slice_of(staged.planes[i].pixels).bytes();
            held.whole_.planes[i] = held.whole_.window_rows({bytes.data(), bytes.size(), staged.planes[i].stride});
        } else if (!PinnedBuffer::within(held.whole_.planes[i].extent())) {
            return held.detached();
        }
    }
    return held;
}

HeldFrame HeldFrame::detached() const {
    HeldFrame copy = *this;
    if (own_) return copy;
    if (bytes() > BufferPool::largest) throw std::bad_alloc();
    copy.own_ = std::make_unique_for_overwrite<std::byte[]>(static_cast<std::size_t>(bytes()));
    std::byte* next = copy.own_.get();
    for (std::size_t i = 0; i < whole_.format->planes(); ++i) {
        const Rows& rows = whole_.planes[i];
        rows.pack_into(next);
        copy.whole_.planes[i] = {next, static_cast<std::int64_t>(rows.row_bytes), rows.row_bytes, rows.count};
        next += rows.packed_bytes();
    }
    return copy;
}

}  // namespace sconce::line
