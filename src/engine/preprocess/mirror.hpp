// Fills the part of a tile that lies beyond the image.
#pragma once

#include "memory/kernel.hpp"

namespace sconce {

/// Reflects the top left `width` x `height` of an input tensor over the rest, about its last row and column.
template <class T>
struct Mirror {
    T* data;
    std::int64_t channel_stride, row_stride, column_stride;
    int channels, width, height;

    static SCONCE_HD int reflect(int at, int size) {
        if (size == 1) return 0;
        const int phase = at % (2 * size - 2);
        return phase < size ? phase : 2 * size - 2 - phase;
    }

    SCONCE_HD void operator()(int x, int y) const {
        if (x < width && y < height) return;
        const T* source = data + reflect(y, height) * row_stride + reflect(x, width) * column_stride;
        T* target = data + y * row_stride + x * column_stride;
        for (int c = 0; c < channels; ++c) target[c * channel_stride] = source[c * channel_stride];
    }
};

}  // namespace sconce
