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
    bool joined = across.dilation == 1 && input.column_stride == input.channels && input.channels <= job.slice;
    const int upper = place.y * down.stride - down.padding;
    const int leftmost = place.x * across.stride - across.padding;
    // Most pixels lie in one row, away from its ends.
    if (place.x + rows < job.output.width && upper >= 0 && upper + (down.size - 1) * down.dilation < input.height &&
        leftmost >= 0 && leftmost + (rows - 1) * across.stride + (across.size - 1) * across.dilation < input.width) {
        const std::int64_t step = across.stride * input.column_stride;
        for (int j = 0; j < down.size; ++j) {
            for (int i = 0; i < (joined ? 1 : across.size); ++i, table += register_rows) {
                const float* pixel =
                    pixel_at<V>(input, place.image, upper + j * down.dilation, leftmost + i * across.dilation) + first;
                for (int r = 0; r < rows; ++r) table[r] = pixel + r * step;
            }
        }
        place.x += rows;
        return joined ? across.size : 1;
    }
    int image[register_rows], top[register_rows], left[register_rows];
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
void convolve_directly(const Convolution& job, const WorkItem& share, float* scratch) {
    const Place<V> start(share.first, job.output.height, job.output.width);
    const int part = share.part * part_channels;
    const int channels = at_most<V>(job.output.channels - part, part_channels);
    const int taps = job.down.size * job.across.size;
    const int inputs = job.input.channels;
    const float* table[most_taps * register_rows];
    const Pixels& input = job.input;
    const bool ends_in_registers = can_end_in_registers<V>(job);
    // Each output pixel then reads the input pixel of its own number.
    const bool is_pointwise =
        taps == 1 && job.down.stride * job.across.stride == 1 && job.down.padding + job.across.padding == 0 &&
        input.height == job.output.height && input.width == job.output.width &&
        input.row_stride == input.width * input.column_stride && input.image_stride == input.height * input.row_stride;
    for (int first = 0; first < inputs; first += job.slice) {
        const int depth = at_most<V>(inputs - first, job.slice);
        const bool is_last = first + depth == inputs;
        Place<V> place = start;
        for (int done = 0, fetched = 0; done < share.count; fetched += line_floats) {
            const int rows = next_rows<V>(share.count - done);
            const Place<V> from = place;
            int served = 1;
            if (is_pointwise) {
                for (int r = 0; r < rows; ++r)
                    table[r] = input.data + (share.first + done + r) * input.column_stride + first;
                for (int r = 0; r < rows && !ends_in_registers; ++r) place.advance(job.output.height, job.output.width);
            } else {
                served = point_at_taps<V>(job, place, rows, first, table);
            }
            const int runs = served == 1 ? taps : job.down.size;
            float* sums = depth == inputs ? scratch : scratch + done * part_channels;
            for (int c = 0; c < channels; c += V::panel) {
                const Panel<V> panel(job, part + c);
                const float* weights = panel.weights(job, first);
                // The first few products fetch the next slice from memory, so that its own first does not wait.
                const float* next = is_last ? panel.weights(job, 0) + std::int64_t{part_channels} * inputs * taps
                                            : panel.weights(job, first + depth);
                const float* ahead = fetched < panel.width ? next + fetched * depth * taps : weights;
                const std::int64_t at = (share.first + done) * job.output.column_stride + panel.first;
                const Writeback writeback{
                    job.bias + panel.first, job.residual.data != nullptr ? job.residual.data + at : nullptr,
                    job.output.data + at,   job.output.column_stride,
                    panel.channels,         job.epilogue};
                multiply<V>({table, runs, depth * served, weights, ahead, sums + c, first > 0,
                             is_last && ends_in_registers ? &writeback : nullptr},
                            rows, panel.vectors);
            }
            if (is_last && !ends_in_registers) finish<V>(job, from, rows, part, sums);
            done += rows;
        }
    }
}

}  // namespace sconce::cpu
