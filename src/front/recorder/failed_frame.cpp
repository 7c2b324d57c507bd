#include "recorder/failed_frame.hpp"

#include "transport/pinned_buffer.hpp"

namespace sconce {

Frame whole_frame(sconce_frame frame) {
    frame.roi = {};
    return check_frame(frame);
}

std::uint64_t packed_bytes(const Frame& frame) { return frame.planes[0].packed_bytes() * frame.format->planes(); }

FailedFrame::FailedFrame(const Operation& operation, const sconce_frame& given, const FrameBlock& staged)
    : frame(given) {
    frame.camera = nullptr;
    frame.reference = nullptr;
    const bool is_staged_whole = staged.roi.width == given.width && staged.roi.height == given.height;
    for (std::size_t i = 0; i < staged.planes.size() && !own_pixels; ++i) {
        if (is_staged_whole) {
            const std::span<const std::byte> bytes = operation.slice_of(staged.planes[i].pixels).bytes();
            frame.planes[i] = {bytes.data(), bytes.size(), staged.unbroken ? 0 : staged.planes[i].stride};
        } else if (!PinnedBuffer::within(whole_frame(given).planes[i].extent())) {
            copy_pixels();
        }
    }
}

std::uint64_t FailedFrame::pixel_bytes() const {
    return packed_bytes(whole_frame(frame)) + (reference.empty() ? 0 : reference[0].pixel_bytes());
}

void FailedFrame::copy_pixels() {
    for (FailedFrame& other : reference) other.copy_pixels();
    if (own_pixels) return;
    const Frame whole = whole_frame(frame);
    if (packed_bytes(whole) > BufferPool::largest) throw std::bad_alloc();
    own_pixels = std::make_unique_for_overwrite<std::byte[]>(static_cast<std::size_t>(packed_bytes(whole)));
    std::byte* next = own_pixels.get();
    for (std::size_t i = 0; i < whole.format->planes(); ++i) {
        const Rows& rows = whole.planes[i];
        rows.pack_into(next);
        frame.planes[i] = {next, rows.packed_bytes(), whole.unbroken ? 0 : static_cast<std::int64_t>(rows.row_bytes)};
        next += rows.packed_bytes();
    }
}

}  // namespace sconce
