// The layers for which LibTorch's kernels do more work than inference needs. Images are channels-last.
#pragma once

#include "cpu/routines.hpp"
#include "memory/kernel.hpp"

namespace sconce::rewrites {

/// As many values as a thread moves at once.
template <class T>
struct alignas(16) Packed {
    static constexpr int count = 16 / sizeof(T);
    T values[count];
};

/// All counts are of Packed values. A row of the grid is a row of the result, counted through all images.
template <class T>
struct MaxPool {
    const Packed<T>* source;
    Packed<T>* target;
    int source_height, source_width, height, width, depth;
    cpu::Window down, across;

    SCONCE_HD void operator()(int x, int y) const {
        float largest[Packed<T>::count];
        for (float& value : largest) value = -INFINITY;
        const Packed<T>* image = source + std::int64_t{y / height} * source_height * source_width * depth + x % depth;
        for (int j = 0; j < down.size; ++j) {
            const int row = y % height * down.stride - down.padding + j * down.dilation;
            for (int i = 0; i < across.size; ++i) {
                const int column = x / depth * across.stride - across.padding + i * across.dilation;
                if (row < 0 || row >= source_height || column < 0 || column >= source_width) continue;
                const Packed<T> found = image[(std::int64_t{row} * source_width + column) * depth];
                for (int c = 0; c < Packed<T>::count; ++c) {
                    const float value = to_float(found.values[c]);
                    if (value > largest[c] || value != value) largest[c] = value;  // NaN stays
                }
            }
        }
        Packed<T> result;
        for (int c = 0; c < Packed<T>::count; ++c) store(&result.values[c], largest[c]);
        target[std::int64_t{y} * width * depth + x] = result;
    }
};

/// Adds channels of zeros, since tensor cores read four or eight at a time. A point of the grid is a value of the
/// result.
template <class T>
struct PadChannels {
    const T* source;
    T* target;
    int channels, padded, width;

    SCONCE_HD void operator()(int x, int y) const {
        const std::int64_t pixel = std::int64_t{y} * width + x / padded;
        const int channel = x % padded;
        target[pixel * padded + channel] = channel < channels ? source[pixel * channels + channel] : T{};
    }
};

/// A team kernel for each row of `width` values.
template <class T>
struct LayerNorm {
    const T* source;
    const T* addend;  ///< Or null.
    const T* weight;
    const T* bias;
    T* target;
    int width;
    float epsilon;

    template <class Team>
    SCONCE_HD void operator()(Team& team, int row) const {
        const std::int64_t start = std::int64_t{row} * width;
        const auto value = [&](int x) {
            return to_float(source[start + x]) + (addend != nullptr ? to_float(addend[start + x]) : 0.0F);
        };
        float sum = 0;
        for (int x = team.rank(); x < width; x += team.size()) sum += value(x);
        const float mean = team.sum(sum) / static_cast<float>(width);
        float squares = 0;
        for (int x = team.rank(); x < width; x += team.size()) squares += (value(x) - mean) * (value(x) - mean);
        const float scale = 1 / sqrtf(team.sum(squares) / static_cast<float>(width) + epsilon);
        for (int x = team.rank(); x < width; x += team.size())
            store(target + start + x, (value(x) - mean) * scale * to_float(weight[x]) + to_float(bias[x]));
    }
};

}  // namespace sconce::rewrites
