// Reading a frame along turned axes, as OpenCV's warpAffine does.
#pragma once

#include <type_traits>

#include "preprocess/sources.hpp"

namespace sconce {

/// Bilinear, with zeros outside the source's `width` and `height`.
template <class Source, class T>
struct Warp {
    Source source;
    int width, height;
    double first_x, first_y;  ///< Where the target's first pixel lies, with the centre of the source's first at zero.
    double cosine, sine;
    int target_width, channels;
    T* target;

    static SCONCE_HD Pixel levels(const Bytes& bytes, int x, int y) { return bytes.at(x, y); }
    static SCONCE_HD Channels<float> levels(const Scaled& scaled, int x, int y) { return scaled.unscaled(x, y); }

    SCONCE_HD void operator()(int x, int y) const {
        const double across = clamped(first_x + x * cosine - y * sine, -1.0, static_cast<double>(width));
        const double down = clamped(first_y + x * sine + y * cosine, -1.0, static_cast<double>(height));
        const auto left = static_cast<int>(floor(across));
        const auto top = static_cast<int>(floor(down));
        const auto right_share = static_cast<float>(across - left);
        const auto lower_share = static_cast<float>(down - top);
        float sums[3] = {0, 0, 0};
        for (int tap = 0; tap < 4; ++tap) {
            const int column = left + tap % 2;
            const int row = top + tap / 2;
            const float weight =
                (column > left ? right_share : 1 - right_share) * (row > top ? lower_share : 1 - lower_share);
            if (weight == 0 || column < 0 || column >= width || row < 0 || row >= height) continue;
            const auto pixel = levels(source, column, row);
            for (int c = 0; c < 3; ++c) sums[c] += weight * static_cast<float>(pixel.c[c]);
        }
        T* pixel = target + (std::int64_t{y} * target_width + x) * channels;
        for (int c = 0; c < channels; ++c) pixel[c] = static_cast<T>(std::is_integral_v<T> ? rintf(sums[c]) : sums[c]);
    }
};

}  // namespace sconce
