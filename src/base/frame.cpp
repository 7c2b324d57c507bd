#include "base/frame.hpp"

#include <cstring>
#include <vector>

#include "base/error.hpp"

namespace sconce {
namespace {

constexpr std::array<PixelFormat, 5> formats{{
    {SCONCE_PIXEL_MONO8, "Mono8", 1, 0, 0, 0},
    {SCONCE_PIXEL_RGB8, "RGB8", 3, 0, 1, 2},
    {SCONCE_PIXEL_BGR8, "BGR8", 3, 2, 1, 0},
    {SCONCE_PIXEL_RGBA8, "RGBa8", 4, 0, 1, 2},
    {SCONCE_PIXEL_BGRA8, "BGRa8", 4, 2, 1, 0},
}};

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

}  // namespace

const PixelFormat& pixel_format(std::uint32_t code) {
    for (const PixelFormat& format : formats) {
        if (format.code == code) return format;
    }
    std::vector<const char*> names;
    names.reserve(formats.size());
    for (const PixelFormat& format : formats) names.push_back(format.name);
    std::string hex = "0x";
    for (int shift = 28; shift >= 0; shift -= 4) hex += "0123456789ABCDEF"[(code >> shift) & 15];
    fail(SCONCE_ERROR_FRAME, "pixel format ", hex, " is not supported. Use the PFNC code of one of: ", join(names));
}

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
        std::memcpy(target, top, packed_bytes());
        return;
    }
    for (std::uint32_t y = 0; y < count; ++y) std::memcpy(target + y * row_bytes, row(y), row_bytes);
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

Frame check_frame(const sconce_frame& frame) {
    const PixelFormat& format = pixel_format(frame.pixel_format);
    check_size(frame.width, frame.height, SCONCE_ERROR_FRAME);
    if (frame.planes[0].data == nullptr) fail(SCONCE_ERROR_FRAME, "planes[0].data is null");
    const auto bytes = static_cast<std::uint64_t>(format.bytes);
    const Rows whole = rows_in(frame.planes[0], frame.width * bytes, frame.height, SCONCE_ERROR_FRAME);
    const sconce_rect roi = check_roi(frame);
    const Rows pixels{whole.row(roi.y) + roi.x * bytes, whole.stride, roi.width * bytes, roi.height};
    return {&format, frame.width, frame.height, roi, pixels, frame.tag};
}

}  // namespace sconce
