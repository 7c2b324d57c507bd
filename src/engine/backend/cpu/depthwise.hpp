// Convolution of each channel by itself. Its weights lie as those of a convolution with one input channel.
#pragma once

#include "cpu/vectors.hpp"

namespace sconce::cpu {

/// `count` output pixels, whose sums are independent and so overlap in the processor. The same taps of each are inside
/// the image.
template <class V, int count>
void convolve_pixels(const Convolution& job, const Place<V>& place) {
    const Pixels& input = job.input;
    const float* sources[most_taps];
    int taps[most_taps];
    int inside = 0;
    for (int j = 0; j < job.down.size; ++j) {
        for (int i = 0; i < job.across.size; ++i) {
            const int y = place.y * job.down.stride - job.down.padding + j * job.down.dilation;
            const int x = place.x * job.across.stride - job.across.padding + i * job.across.dilation;
            if (y < 0 || y >= input.height || x < 0 || x >= input.width) continue;
            sources[inside] = pixel_at<V>(input, place.image, y, x);
            taps[inside++] = j * job.across.size + i;
        }
    }
    const std::int64_t step = job.across.stride * input.column_stride;
    const int channels = input.channels;
    alignas(64) float part_sums[count][part_channels];
    for (int part = 0; part < channels; part += part_channels) {
        for (int c = part; c < at_most<V>(part + part_channels, channels); c += V::lanes) {
            const Panel<V> panel(job, c / V::panel * V::panel);
            const float* weights =
                job.weights + std::int64_t{panel.first} * job.down.size * job.across.size + c % V::panel;
            V sums[count];
            SCONCE_UNROLL
            for (int p = 0; p < count; ++p) sums[p] = V(0);
            for (int tap = 0; tap < inside; ++tap) {
                const V weight = V::load(weights + taps[tap] * panel.width);
                SCONCE_UNROLL
                for (int p = 0; p < count; ++p)
                    sums[p] = multiply_add(V::load(sources[tap] + p * step + c, channels - c), weight, sums[p]);
            }
            SCONCE_UNROLL
            for (int p = 0; p < count; ++p) sums[p].store(&part_sums[p][c - part]);
        }
        finish<V>(job, place, count, part, part_sums[0]);
    }
}

/// For the usual kernels. Neighbouring outputs share most of their inputs, so each of those is loaded once for a run.
template <class V, int size, int stride>
struct SlidingWindow {
    static constexpr int run = 7, span = (run - 1) * stride + size;  // usual maps are multiples of 7 pixels wide

    /// `source` gives a kernel row's input pixel. With a `writeback` the sums go through that, and otherwise to
    /// `target`.
    template <bool whole, class Source>
    SCONCE_FLATTEN static void sum_vector(const Source& source, int rows, int c, int left, const float* weights,
                                          int pitch, float* target, const Writeback* writeback) {
        V sums[run][1];
        SCONCE_UNROLL
        for (int p = 0; p < run; ++p) sums[p][0] = V(0);
        for (int j = 0; j < rows; ++j, weights += size * pitch) {
            V weight[size];
            SCONCE_UNROLL
            for (int i = 0; i < size; ++i) weight[i] = V::load(weights + i * pitch);
            SCONCE_UNROLL
            for (int x = 0; x < span; ++x) {
                const V value = V::load(source(j, x) + c, whole ? V::lanes : left);
                SCONCE_UNROLL
                for (int p = 0; p < run; ++p) {
                    const int i = x - p * stride;
                    if (i >= 0 && i < size) sums[p][0] = multiply_add(value, weight[i], sums[p][0]);
                }
            }
        }
        if (writeback != nullptr) return end_in_registers(sums, *writeback);
        SCONCE_UNROLL
        for (int p = 0; p < run; ++p) sums[p][0].store(target + p * part_channels);
    }

    template <class Source>
    static void convolve_run(const Convolution& job, const Place<V>& place, int above, int rows, const Source& source) {
        const int channels = job.input.channels;
        const int count = at_most<V>(job.output.width - place.x, run);
        const bool ends_in_registers = count == run && job.residual.data == nullptr && can_end_in_registers<V>(job);
        float* target = pixel_at<V>(job.output, place.image, place.y, place.x);
        alignas(64) float sums[run * part_channels];
        for (int part = 0; part < channels; part += part_channels) {
            for (int c = part; c < at_most<V>(part + part_channels, channels); c += V::lanes) {
                const Panel<V> panel(job, c / V::panel * V::panel);
                const float* weights =
                    job.weights + (std::int64_t{panel.first} * size + above * panel.width) * size + c % V::panel;
                const int left = at_most<V>(channels - c, V::lanes);
                const Writeback writeback{job.bias + c, nullptr,     target + c, job.output.column_stride,
                                          left,         job.epilogue};
                (left == V::lanes ? sum_vector<true, Source>
                                  : sum_vector<false, Source>)(source, rows, c, left, weights, panel.width,
                                                               sums + c - part,
                                                               ends_in_registers ? &writeback : nullptr);
            }
            if (!ends_in_registers) finish<V>(job, place, count, part, sums);
        }
    }

    static void convolve_row(const Convolution& job, Place<V> place) {
        const Pixels& input = job.input;
        const int top = place.y * stride - job.down.padding;
        const int above = top < 0 ? -top : 0;
        const int rows = at_most<V>(input.height - top, size) - above;
        for (; place.x < job.output.width; place.x += run) {
            const int left = place.x * stride - job.across.padding;
            if (rows > 0 && left >= 0 && left + span <= input.width) {
                convolve_run(job, place, above, rows,
                             [corner = pixel_at<V>(input, place.image, top + above, left), down = input.row_stride,
                              across = input.column_stride](int j, int x) { return corner + j * down + x * across; });
                continue;
            }
            const float* sources[size][span];
            for (int j = 0; j < rows; ++j) {
                for (int i = 0, x = left; i < span; ++i, ++x)
                    sources[j][i] =
                        x >= 0 && x < input.width ? pixel_at<V>(input, place.image, top + above + j, x) : job.zeros;
            }
            convolve_run(job, place, above, rows, [&sources](int j, int x) { return sources[j][x]; });
        }
    }
};

/// One row of the output, counted through all images.
template <class V>
void convolve_depthwise(const Convolution& job, std::int64_t row) {
    const Window across = job.across;
    Place<V> place(row * job.output.width, job.output.height, job.output.width);
    const auto is = [&](int size, int stride) {
        return across.size == size && across.stride == stride && across.dilation == 1 && job.down.size == size &&
               job.down.stride == stride && job.down.dilation == 1;
    };
    if (is(3, 1)) return SlidingWindow<V, 3, 1>::convolve_row(job, place);
    if (is(3, 2)) return SlidingWindow<V, 3, 2>::convolve_row(job, place);
    if (is(5, 1)) return SlidingWindow<V, 5, 1>::convolve_row(job, place);
    if (is(5, 2)) return SlidingWindow<V, 5, 2>::convolve_row(job, place);
    if (is(7, 1)) return SlidingWindow<V, 7, 1>::convolve_row(job, place);
    while (place.x < job.output.width) {
        const int left = place.x * across.stride - across.padding;
        const int spare = job.input.width - 1 - left - (across.size - 1) * across.dilation;
        const int whole =
            left < 0 || spare < 0 ? 0 : spare / across.stride + 1;  // windows from here that need no padding
        const int count = whole >= 8 ? 8 : (whole >= 3 ? 3 : 1);
        (count == 8 ? convolve_pixels<V, 8> : (count == 3 ? convolve_pixels<V, 3> : convolve_pixels<V, 1>))(job, place);
        place.x += count;
    }
}

}  // namespace sconce::cpu
