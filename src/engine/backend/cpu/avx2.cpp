#include <immintrin.h>

#include "cpu/routine_table.hpp"

namespace sconce::cpu {
namespace {

struct V {
    static constexpr int lanes = 8, panel = 16;

    __m256 all;

    V() = default;
    V(__m256 values) : all(values) {}
    explicit V(float value) : all(_mm256_set1_ps(value)) {}

    static void prefetch(const float* at) { _mm_prefetch(reinterpret_cast<const char*>(at), _MM_HINT_T1); }
    static V load(const float* at) { return _mm256_loadu_ps(at); }
    void store(float* at) const { _mm256_storeu_ps(at, all); }

    // These touch no more than `count` floats.
    static __m256i first(int count) {
        return _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    }
    static V load(const float* at, int count) {
        return count >= lanes ? load(at) : V(_mm256_maskload_ps(at, first(count)));
    }
    void store(float* at, int count) const { count >= lanes ? store(at) : _mm256_maskstore_ps(at, first(count), all); }
};

V operator+(V a, V b) { return _mm256_add_ps(a.all, b.all); }
V operator-(V a, V b) { return _mm256_sub_ps(a.all, b.all); }
V operator*(V a, V b) { return _mm256_mul_ps(a.all, b.all); }
V operator/(V a, V b) { return _mm256_div_ps(a.all, b.all); }
V multiply_add(V a, V b, V c) { return _mm256_fmadd_ps(a.all, b.all, c.all); }
V larger(V a, V b) { return _mm256_max_ps(a.all, b.all); }
V smaller(V a, V b) { return _mm256_min_ps(a.all, b.all); }
V rounded(V x) { return _mm256_round_ps(x.all, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC); }

V if_negative(V test, V yes, V no) {
    return _mm256_blendv_ps(no.all, yes.all, _mm256_cmp_ps(test.all, V(0).all, _CMP_LT_OQ));
}

V nan_if_nan(V test, V other) { return _mm256_or_ps(other.all, _mm256_cmp_ps(test.all, test.all, _CMP_UNORD_Q)); }

/// Each lane gets the `place`th value of its own group of `width` lanes.
V spread(V x, int width, int place) {
    const __m256i lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    return _mm256_permutevar8x32_ps(
        x.all, _mm256_add_epi32(_mm256_and_si256(lanes, _mm256_set1_epi32(-width)), _mm256_set1_epi32(place)));
}

V two_to_the(V whole) {
    const __m256i biased = _mm256_add_epi32(_mm256_cvtps_epi32(whole.all), _mm256_set1_epi32(127));
    return _mm256_castsi256_ps(_mm256_slli_epi32(biased, 23));
}

SCONCE_HD V exponential(V x) { return vector_exponential(x); }

}  // namespace

constinit const Routines avx2 = routine_table<V>();

}  // namespace sconce::cpu
