// GCC 12 warns of the vectors that its own intrinsics leave undefined on purpose.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
#include <immintrin.h>

#include "cpu/routine_table.hpp"

namespace sconce::cpu {
namespace {

struct V {
    static constexpr int lanes = 16, panel = 64;

    __m512 all;

    V() = default;
    V(__m512 values) : all(values) {}
    explicit V(float value) : all(_mm512_set1_ps(value)) {}

    static void prefetch(const float* at) { _mm_prefetch(reinterpret_cast<const char*>(at), _MM_HINT_T1); }
    static V load(const float* at) { return _mm512_loadu_ps(at); }
    void store(float* at) const { _mm512_storeu_ps(at, all); }

    // These touch no more than `count` floats.
    static __mmask16 first(int count) { return static_cast<__mmask16>((1U << count) - 1); }
    static V load(const float* at, int count) {
        return count >= lanes ? load(at) : V(_mm512_maskz_loadu_ps(first(count), at));
    }
    void store(float* at, int count) const {
        count >= lanes ? store(at) : _mm512_mask_storeu_ps(at, first(count), all);
    }
};

V operator+(V a, V b) { return _mm512_add_ps(a.all, b.all); }
V operator-(V a, V b) { return _mm512_sub_ps(a.all, b.all); }
V operator*(V a, V b) { return _mm512_mul_ps(a.all, b.all); }
V operator/(V a, V b) { return _mm512_div_ps(a.all, b.all); }
V multiply_add(V a, V b, V c) { return _mm512_fmadd_ps(a.all, b.all, c.all); }
V larger(V a, V b) { return _mm512_max_ps(a.all, b.all); }
V smaller(V a, V b) { return _mm512_min_ps(a.all, b.all); }
V rounded(V x) { return _mm512_roundscale_ps(x.all, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC); }

V if_negative(V test, V yes, V no) {
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(test.all, V(0).all, _CMP_LT_OQ), no.all, yes.all);
}

V nan_if_nan(V test, V other) {
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(test.all, test.all, _CMP_UNORD_Q), other.all, test.all);
}

/// Each lane gets the `place`th value of its own group of `width` lanes.
V spread(V x, int width, int place) {
    const __m512i lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    return _mm512_permutexvar_ps(
        _mm512_add_epi32(_mm512_and_si512(lanes, _mm512_set1_epi32(-width)), _mm512_set1_epi32(place)), x.all);
}

V two_to_the(V whole) {
    const __m512i biased = _mm512_add_epi32(_mm512_cvtps_epi32(whole.all), _mm512_set1_epi32(127));
    return _mm512_castsi512_ps(_mm512_slli_epi32(biased, 23));
}

SCONCE_HD V exponential(V x) { return vector_exponential(x); }

}  // namespace

constinit const Routines avx512 = routine_table<V>();

}  // namespace sconce::cpu
