// Frames whose description has been checked.
#pragma once

#include <sconce/sconce.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "base/limits.hpp"
#include "base/pixel_format.hpp"

namespace sconce {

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
    sconce_rect roi{};           ///< Never empty.
    bool unbroken = false;       ///< Rows end inside a byte and the next one starts there, so a plane is one long row.
    std::array<Rows, 3> planes;  ///< Of the window only.
    std::uint32_t significant_bits = 0;
    std::uint64_t tag = 0;
    double pixel_width_mm = 0, pixel_height_mm = 0;

    /// The good image that it is compared with, if any. It has the same size and region of interest.
    std::shared_ptr<const Frame> reference;

    /// The region of interest, with the pixels around it that share its bytes or go into its colours.
    sconce_rect window() const;

    /// Finds the window's rows in a plane that holds only them.
    Rows window_rows(const sconce_plane& plane) const;

    std::span<const Rows> used_planes() const { return std::span(planes).first(format->planes()); }
};

Frame check_frame(const sconce_frame& frame);

/// What the levels of a 16-bit frame show of its depth. Cameras send 10, 12 and 14 bits in 16 without saying so, and
/// such a frame looks just like a dark one. A later value outweighs an earlier one.
enum class Signal { black, shallow, certain };

/// Reads the window, and stops at the first level that needs more than 14 bits. It is `certain` without any reading
/// for other formats, and for a frame that states its bits.
Signal signal_in(const Frame& frame);

/// Whether the frame's bits are SCONCE_BITS_UNKNOWN. Pixels outside the region of interest count too.
bool has_unknown_bits(sconce_frame frame);

}  // namespace sconce
