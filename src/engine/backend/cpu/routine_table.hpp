// The routines for the vector type V, with the few that are too small for a file of their own.
#pragma once

#include "cpu/depthwise.hpp"
#include "cpu/direct.hpp"
#include "cpu/grouped.hpp"
#include "cpu/max_pool.hpp"
#include "cpu/winograd.hpp"

namespace sconce::cpu {

template <class V>
void sum_pixels(const float* pixels, float* sums, std::int64_t count, int channels) {
    for (int c = 0; c < channels; c += V::lanes) {
        V sum(0);
        for (std::int64_t p = 0; p < count; ++p) sum = sum + V::load(pixels + p * channels + c, channels - c);
        sum.store(sums + c, channels - c);
    }
}

template <class V>
void scale_pixels(const float* pixels, const float* factors, float* target, std::int64_t count, int channels) {
    for (std::int64_t p = 0; p < count; ++p, pixels += channels, target += channels) {
        for (int c = 0; c < channels; c += V::lanes)
            (V::load(pixels + c, channels - c) * V::load(factors + c, channels - c)).store(target + c, channels - c);
    }
}

template <class V>
void blend_pixels(const BilinearTaps& corners, float* target, int channels) {
    const float left = 1 - corners.right;
    const float upper = 1 - corners.lower;
    const V shares[4] = {V(left * upper), V(corners.right * upper), V(left * corners.lower),
                         V(corners.right * corners.lower)};
    const float* pixels[4] = {corners.upper_left, corners.upper_right, corners.lower_left, corners.lower_right};
    for (int c = 0; c < channels; c += V::lanes) {
        V sum(0);
        SCONCE_UNROLL
        for (int i = 0; i < 4; ++i) sum = multiply_add(V::load(pixels[i] + c, channels - c), shares[i], sum);
        sum.store(target + c, channels - c);
    }
}

template <class V>
consteval Routines routine_table() {
    return {V::lanes,
            V::panel,
            convolve_directly<V>,
            Winograd<V>::convolve,
            convolve_groups<V>,
            convolve_depthwise<V>,
            max_pool<V>,
            activate<V>,
            sum_pixels<V>,
            scale_pixels<V>,
            blend_pixels<V>};
}

}  // namespace sconce::cpu
