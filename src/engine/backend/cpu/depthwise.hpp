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

/// One row of the output, counted through all images.
template <class V>
void convolve_depthwise(const Convolution& job, std::int64_t row) {
    const Window across = job.across;
    Place<V> place(row * job.output.width, job.output.height, job.output.width);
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
