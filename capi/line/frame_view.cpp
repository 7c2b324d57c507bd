#include "line/frame_view.hpp"

#include <algorithm>
#include <bit>

namespace sconce::line {
namespace {

/// Only the high byte of a sample is right where the packing is "triple".
unsigned sample_in(const std::byte* row, std::uint64_t index, const PixelFormat& format) {
    const auto byte = [row](std::uint64_t at) { return std::to_integer<unsigned>(row[at]); };
    if (format.packing == Packing::byte) return byte(index);
    if (format.packing == Packing::triple) return byte(index / 2 * 3 + index % 2 * 2) << (format.depth - 8);
    const std::uint64_t bit = index * (format.packing == Packing::word ? 16 : static_cast<unsigned>(format.depth));
    return (byte(bit / 8) | byte(bit / 8 + 1) << 8) >> bit % 8 & ((1U << format.depth) - 1);
}

template <class Take>
void for_each_sample(const Frame& frame, const Take& take) {
    const PixelFormat& format = *frame.format;
    const std::uint32_t channels = view_channels(format);
    const auto samples = static_cast<std::uint64_t>(format.samples);
    for (std::uint64_t y = 0; y < frame.height; ++y) {
        const std::uint64_t first = frame.unbroken ? y * frame.width : 0;
        for (std::uint64_t x = 0; x < frame.width; ++x) {
            for (std::uint32_t channel = 0; channel < channels; ++channel) {
                const Rows& rows = frame.planes[format.planes() > 1 ? channel : 0];
                const auto place = static_cast<std::uint64_t>(samples > 1 ? format.places[channel] : 0);
                take(sample_in(rows.row(frame.unbroken ? 0 : static_cast<std::int64_t>(y)),
                               (first + x) * samples + place, format));
            }
        }
    }
}

/// Sixteen bits often hold a signal of twelve, which would look black.
int bits_in_use(const Frame& frame) {
    if (frame.format->depth < 16) return frame.format->depth;
    unsigned any = 0;
    for_each_sample(frame, [&](unsigned sample) { any |= sample; });
    const bool is_given = frame.significant_bits != SCONCE_BITS_UNKNOWN;
    return std::max(
        {8, static_cast<int>(std::bit_width(any)), is_given ? static_cast<int>(frame.significant_bits) : 0});
}

}  // namespace

std::uint32_t view_channels(const PixelFormat& format) {
    return format.arrangement == Arrangement::planar || format.samples >= 3 ? 3 : 1;
}

std::vector<std::byte> view_of(const Frame& whole) {
    const int shift = bits_in_use(whole) - 8;
    std::vector<std::byte> view(std::size_t{whole.width} * whole.height * view_channels(*whole.format));
    std::byte* next = view.data();
    for_each_sample(whole, [&](unsigned sample) { *next++ = static_cast<std::byte>(sample >> shift); });
    return view;
}

}  // namespace sconce::line
