// What is compiled once for each instruction set, and the plain data that it works on.
//
// The headers that avx2.cpp and avx512.cpp include hold only templates of the vector type, and call no other inline
// function. The linker keeps one copy of such a function, and might keep one that this processor cannot run.
#pragma once

#include <cstdint>

#include "cpu/nonlinearity.hpp"

namespace sconce::cpu {

/// Images whose channels lie side by side. Strides count floats.
struct Pixels {
    float* data;
    std::int64_t image_stride, row_stride, column_stride;
    int images, height, width, channels;
};

/// A kernel's reach along one axis.
struct Window {
    int size = 1, stride = 1, padding = 0, dilation = 1;
};

/// What follows the sum and its bias.
struct Epilogue {
    Nonlinearity function;
    bool residual_last = false;  ///< It is added after the function, and not before.
};

/// Output channels are cut into panels, which fill the registers, and input channels into slices, whose weights stay
/// in the cache. Weights lie in the order [panel][slice][y][x][input][output], which is the order of reading.
struct Convolution {
    Pixels input, output;  ///< The output has no gaps.
    Pixels residual;       ///< Its data is null if there is none, and may be the output's.
    Window down, across;
    const float* weights;  ///< The last panel is padded to whole vectors, and so is the bias.
    const float* bias;
    const float* zeros;  ///< A pixel's worth of them, to stand for padding.
    int slice;
    Epilogue epilogue;

    /// In a grouped convolution each vector of outputs has weights of its own, as [y][x][input][output], for the
    /// inputs of the groups that it touches. There is room for `slice` inputs.
    int groups = 1;
    bool narrow_groups = false;  ///< Several whole groups fill a vector, so its weights are for one group's inputs.
};

/// Four pixels, and a place between them as shares of the right and the lower ones.
struct BilinearTaps {
    const float *upper_left, *upper_right, *lower_left, *lower_right;
    float right, lower;
};

struct Pooling {
    Pixels input, output;
    Window down, across;
};

/// Some consecutive places, counted through all images, and one part of their channels. A place is an output pixel, or
/// one of Winograd's tiles.
struct WorkItem {
    std::int64_t first;
    int count, part;
};

constexpr int line_floats = 16;   ///< In a cache line.
constexpr int register_rows = 6;  ///< Places that are multiplied at once.
constexpr int most_taps = 256;
constexpr int most_pixels = 252, most_tiles = 36, part_channels = 64;  ///< In a share.
constexpr int winograd_slice = part_channels, tile_side = 4, tile_points = 36;

// Between the planes of Winograd's points. The odd line keeps them out of each other's cache sets.
constexpr int point_stride = most_tiles * winograd_slice + line_floats;
constexpr int weight_stride = winograd_slice * winograd_slice + line_floats;
constexpr int winograd_scratch = 2 * tile_points * point_stride + 6 * weight_stride;

struct Routines {
    int lanes, panel;  ///< Floats in a vector, and in a whole panel.
    void (*direct)(const Convolution&, const WorkItem&, float* scratch);
    void (*winograd)(const Convolution&, const WorkItem&, float* scratch);
    void (*grouped)(const Convolution&, const WorkItem&, float* scratch);
    void (*depthwise)(const Convolution&, std::int64_t row);
    void (*max_pool)(const Pooling&, std::int64_t row);
    void (*activate)(const Nonlinearity&, float* values, int count);

    // These two work on `count` pixels in a row.
    void (*sum)(const float* pixels, float* sums, std::int64_t count, int channels);
    void (*scale)(const float* pixels, const float* factors, float* target, std::int64_t count, int channels);

    void (*blend)(const BilinearTaps&, float* target, int channels);
};

extern const Routines avx2, avx512;

}  // namespace sconce::cpu
