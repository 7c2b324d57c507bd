#include "recorder/eight_bits.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace sconce {
namespace {

/// Only the high byte of a sample is right where the packing is "triple". A float is given as its bits.
unsigned sample_in(const std::byte* row, std::uint64_t index, const PixelFormat& format) {
    const auto byte = [row](std::uint64_t at) { return std::to_integer<unsigned>(row[at]); };
    if (format.packing == Packing::byte) return byte(index);
    if (format.packing == Packing::triple) return byte(index / 2 * 3 + index % 2 * 2) << (format.depth - 8);
    const auto depth = static_cast<unsigned>(format.depth);
    const std::uint64_t bit = index * (format.packing == Packing::word ? 16 : depth);
    unsigned bytes = 0;
    for (std::uint64_t at = (bit + depth - 1) / 8 + 1; at-- > bit / 8;) bytes = bytes << 8 | byte(at);
    return bytes >> bit % 8 & ~0U >> (32 - depth);
}

template <class Take>
void for_each_sample(const Frame& frame, const Take& take) {
    const PixelFormat& format = *frame.format;
    const std::uint32_t channels = eight_bit_channels(format);
    const auto samples = static_cast<std::uint64_t>(format.samples);
    for (std::uint64_t y = 0; y < frame.height; ++y) {
        const std::uint64_t first = frame.unbroken ? y * frame.width : 0;
        for (std::uint64_t x = 0; x < frame.width; ++x) {
            for (std::uint32_t channel = 0; channel < channels; ++channel) {
                const Rows& rows = frame.planes[format.planes() > 1 ? channel : 0];
                const auto place = static_cast<std::uint64_t>(samples > 1 ? format.places[channel] : 0);
                take(sample_in(rows.row(frame.unbroken ? 0 : static_cast<std::int64_t>(y)),
                               ((first + x) * samples >> format.group_shift) + place, format));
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

/// From the lowest value to the highest. What is not finite is black.
void stretch_floats(const Frame& frame, std::byte* next) {
    double low = std::numeric_limits<double>::max();
    double high = -low;
    for_each_sample(frame, [&](unsigned sample) {
        const double value = std::bit_cast<float>(sample);
        if (!std::isfinite(value)) return;
        low = std::min(low, value);
        high = std::max(high, value);
    });
    const double gain = high > low ? UINT8_MAX / (high - low) : 0;
    for_each_sample(frame, [&](unsigned sample) {
        const double value = std::bit_cast<float>(sample);
        *next++ = static_cast<std::byte>(std::isfinite(value) ? std::lrint((value - low) * gain) : 0);
    });
}

}  // namespace

std::uint32_t eight_bit_channels(const PixelFormat& format) {
    if (format.arrangement == Arrangement::yuv) return 1;
    return format.arrangement == Arrangement::planar || format.samples >= 3 ? 3 : 1;
}

std::vector<std::byte> to_eight_bits(const Frame& whole) {
    std::vector<std::byte> view(std::size_t{whole.width} * whole.height * eight_bit_channels(*whole.format));
    std::byte* next = view.data();
    if (whole.format->is_float()) {
        stretch_floats(whole, next);
    } else {
        const int shift = bits_in_use(whole) - 8;
        for_each_sample(whole, [&](unsigned sample) { *next++ = static_cast<std::byte>(sample >> shift); });
    }
    return view;
}

}  // namespace sconce
