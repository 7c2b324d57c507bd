// Convolution as a matrix product whose rows are read in place, through pointers to the input's pixels.
#pragma once

#include "cpu/vectors.hpp"

namespace sconce::cpu {

/// Points `table` at what the next `rows` output pixels read, from channel `first` on, and moves `place` past them.
/// Returns how many taps each pointer serves: a whole row of the kernel, where its pixels follow each other in memory.
template <class V>
int point_at_taps(const Convolution& job, Place<V>& place, int rows, int first, const float** table) {
    const Pixels& input = job.input;
    const Window down = job.down;
    const Window across = job.across;
    int image[register_rows], top[register_rows], left[register_rows];
    bool joined = across.dilation == 1 && input.column_stride == input.channels && input.channels <= job.slice;
    for (int r = 0; r < rows; ++r, place.advance(job.output.height, job.output.width)) {
        image[r] = place.image;
        top[r] = place.y * down.stride - down.padding;
        left[r] = place.x * across.stride - across.padding;
        joined = joined && left[r] >= 0 && left[r] + across.size <= input.width && top[r] >= 0 &&
                 top[r] + (down.size - 1) * down.dilation < input.height;
    }
    const int served = joined ? across.size : 1;
    for (int j = 0; j < down.size; ++j) {
        for (int i = 0; i < across.size; i += served, table += register_rows) {
            for (int r = 0; r < rows; ++r) {
                const int y = top[r] + j * down.dilation;
                const int x = left[r] + i * across.dilation;
                const bool inside = y >= 0 && y < input.height && x >= 0 && x < input.width;
                table[r] = inside ? pixel_at<V>(input, image[r], y, x) + first : job.zeros;
            }
        }
    }
    return served;
}

template <class V>
void convolve_directly(const Convolution& job, const Share& share, float* scratch) {
    const Place<V> start(share.first, job.output.height, job.output.width);
    const int part = share.part * part_channels;
    const int channels = at_most<V>(job.output.channels - part, part_channels);
    const int taps = job.down.size * job.across.size;
    const int inputs = job.input.channels;
    const float* table[most_taps * register_rows];
    for (int first = 0; first < inputs; first += job.slice) {
        const int depth = at_most<V>(inputs - first, job.slice);
        const bool is_last = first + depth == inputs;
        Place<V> place = start;
        for (int done = 0, fetched = 0; done < share.count; fetched += line_floats) {
            const int rows = next_rows<V>(share.count - done);
            const Place<V> from = place;
            const int served = point_at_taps<V>(job, place, rows, first, table);
            float* sums = depth == inputs ? scratch : scratch + done * part_channels;
            for (int c = 0; c < channels; c += V::panel) {
                const Panel<V> panel(job, part + c);
                const float* weights = panel.weights(job, first);
                // The first few products fetch the next slice from memory, so that its own first does not wait.
                const float* next = is_last ? panel.weights(job, 0) + std::int64_t{part_channels} * inputs * taps
                                            : panel.weights(job, first + depth);
                const float* ahead = fetched < panel.width ? next + fetched * depth * taps : weights;
                multiply<V>({table, taps / served, depth * served, weights, ahead, sums + c, first > 0}, rows,
                            panel.vectors);
            }
            if (is_last) finish<V>(job, from, rows, part, sums);
            done += rows;
        }
    }
}

}  // namespace sconce::cpu
