// Convolution in groups. A vector of outputs reads the inputs of all groups that it touches, with zeros as the weights
// of those that are not an output's own.
#pragma once

#include "cpu/vectors.hpp"

namespace sconce::cpu {

/// What the vector of outputs that starts at channel `first` reads.
template <class V, bool narrow>
struct GroupInputs {
    std::int64_t begin = 0, end;
    const float* weights;
    int first;

    GroupInputs(const Convolution& job, int channel)
        : end(job.slice),
          weights(job.weights + std::int64_t{channel} * job.down.size * job.across.size * job.slice),
          first(channel) {
        if constexpr (!narrow) {
            const int outputs = job.output.channels / job.groups;
            const std::int64_t inputs = job.input.channels / job.groups;
            begin = first / outputs * inputs;
            end = ((at_most<V>(first + V::lanes, job.output.channels) - 1) / outputs + 1) * inputs;
        }
    }

    /// Step `k` of those from `begin` to `end`.
    V read(const float* pixel, std::int64_t k) const {
        return narrow ? spread(V::load(pixel + first), static_cast<int>(end), static_cast<int>(k)) : V(pixel[k]);
    }
};

/// Vectors share no inputs, so the registers hold one vector each of this many pixels.
constexpr int grouped_rows = 12;

template <class V, bool narrow>
void multiply_group(const float* const* table, int taps, const GroupInputs<V, narrow> own, float* target) {
    const float* weights = own.weights;
    V sums[grouped_rows];
    SCONCE_UNROLL
    for (int r = 0; r < grouped_rows; ++r) sums[r] = V(0);
    for (int tap = 0; tap < taps; ++tap, table += grouped_rows) {
        std::int64_t k = own.begin;
        do {
            const V weight = V::load(weights);
            SCONCE_UNROLL
            for (int r = 0; r < grouped_rows; ++r) sums[r] = multiply_add(own.read(table[r], k), weight, sums[r]);
            weights += V::lanes;
        } while (++k < own.end);
    }
    SCONCE_UNROLL
    for (int r = 0; r < grouped_rows; ++r) sums[r].store(target + r * part_channels);
}

/// For a 3 x 3 kernel with a stride of 1. Neighbouring outputs share most of their inputs, so each is loaded once.
template <class V, bool narrow>
void slide_over_groups(const Convolution& job, const WorkItem& share, float* scratch) {
    constexpr int size = 3, run = 7, span = run + size - 1;
    const Pixels& input = job.input;
    const int part = share.part * part_channels;
    const int part_end = at_most<V>(part + part_channels, job.output.channels);
    for (int done = 0; done < share.count;) {
        const Place<V> place(share.first + done, job.output.height, job.output.width);
        const int count = at_most<V>(at_most<V>(share.count - done, job.output.width - place.x), run);
        const float* sources[size][span];
        for (int j = 0, y = place.y - job.down.padding; j < size; ++j, ++y) {
            for (int i = 0, x = place.x - job.across.padding; i < span; ++i, ++x) {
                const bool inside = y >= 0 && y < input.height && x >= 0 && x < input.width;
                sources[j][i] = inside ? pixel_at<V>(input, place.image, y, x) : job.zeros;
            }
        }
        for (int c = part; c < part_end; c += V::lanes) {
            const GroupInputs<V, narrow> own(job, c);
            const std::int64_t tap_floats = (own.end - own.begin) * V::lanes;
            V sums[run];
            SCONCE_UNROLL
            for (int p = 0; p < run; ++p) sums[p] = V(0);
            for (int j = 0; j < size; ++j) {
                const float* weights = own.weights + j * size * tap_floats;
                for (std::int64_t k = own.begin; k < own.end; ++k, weights += V::lanes) {
                    const V weight[size] = {V::load(weights), V::load(weights + tap_floats),
                                            V::load(weights + 2 * tap_floats)};
                    SCONCE_UNROLL
                    for (int x = 0; x < span; ++x) {
                        const V value = own.read(sources[j][x], k);
                        SCONCE_UNROLL
                        for (int i = 0; i < size; ++i) {
                            if (x >= i && x - i < run) sums[x - i] = multiply_add(value, weight[i], sums[x - i]);
                        }
                    }
                }
            }
            SCONCE_UNROLL
            for (int p = 0; p < run; ++p) sums[p].store(scratch + p * part_channels + c - part);
        }
        finish<V>(job, place, count, part, scratch);
        done += count;
    }
}

template <class V, bool narrow>
void convolve_groups_of(const Convolution& job, const WorkItem& share, float* scratch) {
    const auto is_usual = [](const Window& axis) { return axis.size == 3 && axis.stride == 1 && axis.dilation == 1; };
    if (is_usual(job.down) && is_usual(job.across)) return slide_over_groups<V, narrow>(job, share, scratch);
    const Pixels& input = job.input;
    const int part = share.part * part_channels;
    const int part_end = at_most<V>(part + part_channels, job.output.channels);
    const int taps = job.down.size * job.across.size;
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
            const GroupInputs<V, narrow> own(job, c);
            multiply_group(table, taps, own, scratch + c - part);
        }
        finish<V>(job, from, rows, part, scratch);
    }
}

template <class V>
void convolve_groups(const Convolution& job, const WorkItem& share, float* scratch) {
    (job.narrow_groups ? convolve_groups_of<V, true> : convolve_groups_of<V, false>)(job, share, scratch);
}

}  // namespace sconce::cpu
