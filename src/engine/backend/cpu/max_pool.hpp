#pragma once

#include "cpu/vectors.hpp"

namespace sconce::cpu {

/// One row of the output, counted through all images. A window that holds NaN gives NaN.
template <class V>
void max_pool(const Pooling& job, std::int64_t row) {
    const Pixels input = job.input;
    const Window down = job.down;
    const Window across = job.across;
    const Place<V> place(row, job.output.height, 1);
    for (int column = 0; column < job.output.width; ++column) {
        const float* taps[most_taps];
        int count = 0;
        for (int j = 0, y = place.y * down.stride - down.padding; j < down.size; ++j, y += down.dilation) {
            for (int i = 0, x = column * across.stride - across.padding; i < across.size; ++i, x += across.dilation) {
                if (y >= 0 && y < input.height && x >= 0 && x < input.width)
                    taps[count++] = pixel_at<V>(input, place.image, y, x);
            }
        }
        float* target = pixel_at<V>(job.output, place.image, place.y, column);
        for (int c = 0; c < input.channels; c += V::lanes) {
            V best(-INFINITY);
            V unordered(0);
            for (int tap = 0; tap < count; ++tap) {
                const V value = V::load(taps[tap] + c, input.channels - c);
                best = larger(value, best);
                unordered = nan_if_nan(value, unordered);
            }
            nan_if_nan(unordered, best).store(target + c, input.channels - c);
        }
    }
}

}  // namespace sconce::cpu
