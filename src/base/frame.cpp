#include "base/frame.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/error.hpp"

namespace sconce {
namespace {

sconce_rect check_roi(const sconce_frame& frame) {
    const sconce_rect& roi = frame.roi;
    if ((roi.x | roi.y | roi.width | roi.height) == 0) return {0, 0, frame.width, frame.height};
    if (roi.width == 0 || roi.height == 0 || std::uint64_t{roi.x} + roi.width > frame.width ||
        std::uint64_t{roi.y} + roi.height > frame.height) {
        fail(SCONCE_ERROR_FRAME, "the region of interest, ", roi.width, " x ", roi.height, " at (", roi.x, ", ", roi.y,
             "), is empty or reaches outside the ", frame.width, " x ", frame.height, " frame");
    }
    return roi;
}

void check_suits_format(const sconce_frame& frame, const PixelFormat& format) {
    if (format.arrangement == Arrangement::bayer && std::min(frame.width, frame.height) < 3) {
        fail(SCONCE_ERROR_FRAME, "a ", format.name, " frame must be at least 3 x 3, but is ", frame.width, " x ",
             frame.height);
    }
    if (frame.width % (1U << format.group_shift) != 0) {
        fail(SCONCE_ERROR_FRAME, format.name, format.group_shift == 1 ? " holds pairs of" : " holds groups of four",
             " pixels, but the width is ", frame.width);
    }
    const std::uint32_t bits = frame.significant_bits;
    const auto depth = static_cast<std::uint32_t>(format.depth);
    if (bits != 0 && bits != depth && (depth != 16 || (bits > depth && bits != SCONCE_BITS_UNKNOWN))) {
        fail(SCONCE_ERROR_FRAME, "significant_bits is ", bits, ", but must be ", depth == 16 ? "from 0 to " : "0 or ",
             depth, " for ", format.name);
    }
}

void check_pixel_size(double width, double height) {
    if ((width == 0 && height == 0) || (width > 0 && height > 0 && std::isfinite(width * height))) return;
    fail(SCONCE_ERROR_FRAME, "the pixel size is ", width, " x ", height,
         " mm. Give a width and a height above 0, or leave both at 0");
}

Rows crop_plane(const Frame& frame, const sconce_plane& plane) {
    const PixelFormat& format = *frame.format;
    const sconce_rect window = frame.window();
    const std::uint64_t width = frame.width;
    if (frame.unbroken) {
        const Rows all = rows_in(plane, format.bytes(width * frame.height), 1, SCONCE_ERROR_FRAME);
        const std::uint64_t bytes = format.bytes(width * window.height);
        return {all.top + format.bytes(width * window.y), static_cast<std::int64_t>(bytes), bytes, 1};
    }
    const Rows all = rows_in(plane, format.bytes(width), frame.height, SCONCE_ERROR_FRAME);
    return {all.row(window.y) + format.bytes(window.x), all.stride, format.bytes(window.width), window.height};
}

/// Each bit that any word of the row has.
unsigned bits_used(const std::byte* row, std::uint64_t bytes) {
    std::uint16_t used = 0;
    for (std::uint64_t at = 0; at < bytes; at += sizeof used) {
        std::uint16_t word = 0;
        std::memcpy(&word, row + at, sizeof word);
        used |= word;
    }
    return used;
}

}  // namespace

void check_size(std::uint64_t width, std::uint64_t height, sconce_status status) {
    if (width == 0 || height == 0) fail(status, "the size ", width, " x ", height, " holds no pixels");
    if (width > max_side || height > max_side || width * height > max_pixels) {
        fail(status, "the size ", width, " x ", height, " is above the limit of ", max_side, " pixels a side and ",
             max_pixels, " in all");
    }
}

std::span<const std::byte> Rows::extent() const {
    return {stride < 0 ? row(count - 1) : top, static_cast<std::size_t>(pitch() * (count - 1) + row_bytes)};
}

void Rows::pack_into(std::byte* target) const {
    if (stride == static_cast<std::int64_t>(row_bytes)) {
        std::memcpy(target, top, static_cast<std::size_t>(packed_bytes()));
        return;
    }
    for (std::uint32_t y = 0; y < count; ++y)
        std::memcpy(target + y * row_bytes, row(y), static_cast<std::size_t>(row_bytes));
}

Rows rows_in(const sconce_plane& plane, std::uint64_t row_bytes, std::uint32_t count, sconce_status status) {
    constexpr std::int64_t max_stride = INT32_MAX;
    if (plane.stride < -max_stride || plane.stride > max_stride) {
        fail(status, "the stride ", plane.stride, " is beyond the limit of ", max_stride, " bytes");
    }
    Rows rows{static_cast<const std::byte*>(plane.data),
              plane.stride != 0 ? plane.stride : static_cast<std::int64_t>(row_bytes), row_bytes, count};
    if (rows.pitch() < row_bytes)
        fail(status, "the stride ", plane.stride, " is less than a row's ", row_bytes, " bytes");
    const std::uint64_t needed = rows.pitch() * (count - 1) + row_bytes;
    if (plane.size < needed) {
        fail(status, "the buffer holds ", plane.size, " bytes, but ", count, " rows of ", row_bytes,
             " bytes at a stride of ", rows.stride, " need ", needed);
    }
    if (plane.size > UINTPTR_MAX - reinterpret_cast<std::uintptr_t>(plane.data)) {
        fail(status, "the buffer's size, ", plane.size, ", runs past the end of memory");
    }
    if (rows.stride < 0) rows.top += needed - row_bytes;
    return rows;
}

sconce_rect Frame::window() const {
    // A pixel on the frame's edge takes its inner neighbour's colour, and so reads two pixels away.
    const std::uint32_t reach = format->arrangement == Arrangement::bayer ? 2 : 0;
    // Four pixels of any format fill whole bytes.
    const std::uint32_t group = format->bits() % 8 != 0 || format->group_shift != 0 ? 4 : 1;
    const auto cover = [reach](std::uint32_t start, std::uint32_t size, std::uint32_t limit, std::uint32_t step) {
        const std::uint32_t begin = (start - std::min(start, reach)) / step * step;
        return std::pair(begin, std::min((start + size + reach + step - 1) / step * step, limit) - begin);
    };
    const auto [x, columns] = unbroken ? std::pair(0U, width) : cover(roi.x, roi.width, width, group);
    const auto [y, rows] = cover(roi.y, roi.height, height, unbroken ? group : 1);
    return {x, y, columns, rows};
}

Rows Frame::window_rows(const sconce_plane& plane) const {
    const sconce_rect held = window();
    return rows_in(plane, format->bytes(std::uint64_t{held.width} * (unbroken ? held.height : 1)),
                   unbroken ? 1 : held.height, SCONCE_ERROR_INTERNAL);
}

Frame check_frame(const sconce_frame& frame) {
    const PixelFormat& format = pixel_format(frame.pixel_format);
    check_size(frame.width, frame.height, SCONCE_ERROR_FRAME);
    check_suits_format(frame, format);
    check_pixel_size(frame.pixel_width_mm, frame.pixel_height_mm);
    const bool unbroken = frame.planes[0].stride == 0 && frame.width * format.bits() % 8 != 0;
    Frame checked{
        &format,   frame.width,          frame.height,         check_roi(frame), unbroken, {}, frame.significant_bits,
        frame.tag, frame.pixel_width_mm, frame.pixel_height_mm};
    for (std::size_t i = 0; i < format.planes(); ++i) {
        if (frame.planes[i].data == nullptr) {
            fail(SCONCE_ERROR_FRAME, "planes[", i, "].data is null",
                 i > 0 ? ", but a planar format takes three planes" : "");
        }
        checked.planes[i] = crop_plane(checked, frame.planes[i]);
    }
    return checked;
}

Signal signal_in(const Frame& frame) {
    if (frame.significant_bits == SCONCE_BITS_UNKNOWN) return Signal::shallow;
    if (frame.significant_bits != 0 || frame.format->depth != 16) return Signal::certain;
    // Rows that lie far apart come first, so a dark border takes few of them.
    constexpr std::uint32_t step = 64;
    unsigned used = 0;
    for (std::uint32_t first = 0; first < step; ++first) {
        for (const Rows& rows : frame.used_planes()) {
            for (std::uint32_t y = first; y < rows.count; y += step) {
                used |= bits_used(rows.row(y), rows.row_bytes);
                if (used >= 1U << 14) return Signal::certain;
            }
        }
    }
    return used == 0 ? Signal::black : Signal::shallow;
}

bool has_unknown_bits(sconce_frame frame) {
    frame.roi = {};
    return signal_in(check_frame(frame)) == Signal::shallow;
}

}  // namespace sconce
