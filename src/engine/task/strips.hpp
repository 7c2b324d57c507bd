// Bilinear scaling as the CPU does it best: each row of the maps is scaled across once, for all the rows that read it.
#pragma once

#include <algorithm>
#include <vector>

#include "memory/kernel.hpp"

namespace sconce {

/// Columns [first, first + count) of one row of the frame. The values are those of Maps::at, bit for bit.
struct Strip {
    int y, first, count;
    const float* upper;  ///< `count` values for each channel.
    const float* lower;
    float fraction;
    float* room;

    /// They hold until the next call.
    const float* values(int channel) const {
        const float* above = upper + channel * count;
        const float* below = lower + channel * count;
        if (fraction == 0) return above;
        const float share = fraction;
        for (int i = 0; i < count; ++i) room[i] = (1 - share) * above[i] + share * below[i];
        return room;
    }
};

constexpr int widest_strip = 512;

/// Visits strips that cover what the network saw of the frame's rows [first, last).
template <class Maps, class AxisMap, class Visit>
void for_each_strip(const Maps& maps, const AxisMap& columns, const AxisMap& rows, int width, int first, int last,
                    const Visit& visit) {
    constexpr int cached_floats = 1 << 14;
    const int most = std::clamp(cached_floats / maps.channels, 8, widest_strip);
    std::vector<float> scaled(std::size_t{2} * maps.channels * most);
    float room[widest_strip];
    typename AxisMap::Taps taps[widest_strip];
    const int right = std::min(columns.end, width);
    for (int left = std::max(columns.begin, 0); left < right; left += most) {
        const int count = std::min(most, right - left);
        for (int i = 0; i < count; ++i) taps[i] = columns.taps(left + i);
        int held[2] = {-1, -1};  // neighbouring rows of the maps never share a place
        const auto across = [&](int row) {
            float* start = scaled.data() + row % 2 * maps.channels * count;
            if (held[row % 2] == row) return start;
            held[row % 2] = row;
            const std::int64_t step = maps.column_stride;
            for (int channel = 0; channel < maps.channels; ++channel) {
                const auto* cells = maps.data + channel * maps.channel_stride + row * maps.row_stride;
                float* target = start + channel * count;
                for (int i = 0; i < count; ++i) {
                    const auto [low, high, fraction] = taps[i];
                    target[i] = Maps::blend(to_float(cells[low * step]), to_float(cells[high * step]), fraction);
                }
            }
            return start;
        };
        for (int y = std::max(first, rows.begin); y < std::min(last, rows.end); ++y) {
            const typename AxisMap::Taps down = rows.taps(y);
            visit(Strip{y, left, count, across(down.low), across(down.high), down.fraction, room});
        }
    }
}

/// Calls visit(x, y) for the rest of those rows.
template <class AxisMap, class Visit>
void for_each_unseen(const AxisMap& columns, const AxisMap& rows, int width, int first, int last, const Visit& visit) {
    for (int y = first; y < last; ++y) {
        const int left = rows.covers(y) ? std::clamp(columns.begin, 0, width) : width;
        for (int x = 0; x < left; ++x) visit(x, y);
        for (int x = std::max(columns.end, left); x < width; ++x) visit(x, y);
    }
}

}  // namespace sconce
