// Pixel formats, and frames whose description has been checked.
#pragma once

#include <sconce/sconce.h>

#include <cstddef>
#include <cstdint>
#include <span>

namespace sconce {

constexpr std::uint64_t max_side = 1U << 20;
constexpr std::uint64_t max_pixels = 1U << 30;

struct PixelFormat {
    std::uint32_t code;
    const char* name;
    int bytes;
    int red, green, blue;  ///< Byte offsets in a pixel; all equal for grey.

    bool is_grey() const { return red == green; }
};

/// Fails for a code that is not in the table.
const PixelFormat& pixel_format(std::uint32_t code);

/// Fails for an empty size, or one above the limits.
void check_size(std::uint64_t width, std::uint64_t height, sconce_status status);

/// Rows of equal length, anywhere in memory.
struct Rows {
    const std::byte* top = nullptr;
    std::int64_t stride = 0;
    std::uint64_t row_bytes = 0;
    std::uint32_t count = 0;

    const std::byte* row(std::int64_t y) const { return top + y * stride; }
    std::uint64_t pitch() const { return static_cast<std::uint64_t>(stride < 0 ? -stride : stride); }
    std::uint64_t packed_bytes() const { return row_bytes * count; }

    /// From the lowest byte of any row to the highest.
    std::span<const std::byte> extent() const;

    /// Copies them without padding, top row first.
    void pack_into(std::byte* target) const;
};

/// Finds the rows in a plane, and fails with `status` unless all of them lie inside it.
Rows rows_in(const sconce_plane& plane, std::uint64_t row_bytes, std::uint32_t count, sconce_status status);

struct Frame {
    const PixelFormat* format = nullptr;
    std::uint32_t width = 0, height = 0;
    sconce_rect roi{};  ///< Never empty.
    Rows pixels;        ///< Of the region of interest only.
    std::uint64_t tag = 0;
};

Frame check_frame(const sconce_frame& frame);

}  // namespace sconce
