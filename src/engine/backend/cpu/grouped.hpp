// Convolution in groups. A vector of outputs reads the inputs of all groups that it touches, with zeros as the weights
// of those that are not an output's own.
#pragma once

#include "cpu/vectors.hpp"

namespace sconce::cpu {

/// Vectors share no inputs, so the registers hold one vector each of this many pixels.
constexpr int grouped_rows = 12;

template <class V>
void multiply_group(const float* const* table, int taps, std::int64_t begin, std::int64_t end, const float* weights,
                    float* target) {
    V sums[grouped_rows];
    SCONCE_UNROLL
    for (int r = 0; r < grouped_rows; ++r) sums[r] = V(0);
    for (int tap = 0; tap < taps; ++tap, table += grouped_rows) {
        std::int64_t k = begin;
        do {
            const V weight = V::load(weights);
            SCONCE_UNROLL
            for (int r = 0; r < grouped_rows; ++r) sums[r] = multiply_add(V(table[r][k]), weight, sums[r]);
            weights += V::lanes;
        } while (++k < end);
    }
    SCONCE_UNROLL
    for (int r = 0; r < grouped_rows; ++r) sums[r].store(target + r * part_channels);
}

template <class V>
void convolve_groups(const Convolution& job, const Share& share, float* scratch) {
    const Pixels& input = job.input;
    const int part = share.part * part_channels;
    const int part_end = at_most<V>(part + part_channels, job.output.channels);
    const int taps = job.down.size * job.across.size;
    const int outputs = job.output.channels / job.groups;
    const int inputs = input.channels / job.groups;
    Place<V> place(share.first, job.output.height, job.output.width);
    const float* table[most_taps * grouped_rows];
    for (int done = 0; done < share.count; done += grouped_rows) {
        const int rows = at_most<V>(share.count - done, grouped_rows);
        const Place<V> from = place;
        for (int r = 0; r < grouped_rows; ++r, place.advance(job.output.height, job.output.width)) {
            const float** entry = table + r;
            for (int j = 0; j < job.down.size; ++j) {
                const int y = place.y * job.down.stride - job.down.padding + j * job.down.dilation;
                for (int i = 0; i < job.across.size; ++i, entry += grouped_rows) {
                    const int x = place.x * job.across.stride - job.across.padding + i * job.across.dilation;
                    const bool inside = r < rows && y >= 0 && y < input.height && x >= 0 && x < input.width;
                    *entry = inside ? pixel_at<V>(input, place.image, y, x) : job.zeros;
                }
            }
        }
        for (int c = part; c < part_end; c += V::lanes) {
            const int begin = c / outputs * inputs;
            const int end = ((at_most<V>(c + V::lanes, part_end) - 1) / outputs + 1) * inputs;
            multiply_group<V>(table, taps, begin, end, job.weights + std::int64_t{c} * taps * job.slice,
                              scratch + c - part);
        }
        finish<V>(job, from, rows, part, scratch);
    }
}

}  // namespace sconce::cpu
