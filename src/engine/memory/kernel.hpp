// What a kernel's arithmetic may use. It is written once, as a struct that the CPU and CUDA both call.
#pragma once

#include <atomic>
#include <cmath>
#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#include <cuda_fp16.h>
#define SCONCE_HD __host__ __device__ __forceinline__
#else
#define SCONCE_HD inline
#endif

namespace sconce {

template <class To, class From>
SCONCE_HD To same_bits(From from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

template <class T>
SCONCE_HD T clamped(T value, T low, T high) {
    return value < low ? low : (value > high ? high : value);
}

SCONCE_HD void add_atomically(std::uint32_t* total, std::uint32_t amount) {
#ifdef __CUDA_ARCH__
    atomicAdd(total, amount);
#else
    std::atomic_ref(*total).fetch_add(amount, std::memory_order_relaxed);
#endif
}

/// Sets it to 1, as any number of workers may at once.
SCONCE_HD void set_flag(std::uint32_t* flag) {
#ifdef __CUDA_ARCH__
    *flag = 1;
#else
    std::atomic_ref(*flag).store(1, std::memory_order_relaxed);
#endif
}

/// What a GPU's thread moves best.
struct alignas(16) Bytes16 {
    std::uint32_t words[4];
};

/// IEEE binary16.
struct Half {
    std::uint16_t bits;
};

SCONCE_HD float to_float(float value) { return value; }

SCONCE_HD float to_float(Half value) {
#ifdef __CUDA_ARCH__
    return __half2float(__ushort_as_half(value.bits));
#else
    // Moved into a float's fields the value is 2^112 too small, subnormals included.
    const std::uint32_t fields = (value.bits & 0x7FFFU) << 13;
    const float size =
        fields >= 0x7C00U << 13 ? same_bits<float>(fields | 0x7F800000U) : same_bits<float>(fields) * 0x1p112F;
    return (value.bits & 0x8000U) != 0 ? -size : size;
#endif
}

SCONCE_HD void store(float* target, float value) { *target = value; }

/// Rounds to nearest, ties to even.
SCONCE_HD void store(Half* target, float value) {
#ifdef __CUDA_ARCH__
    target->bits = __half_as_ushort(__float2half_rn(value));
#else
    const std::uint32_t size = same_bits<std::uint32_t>(value) & 0x7FFFFFFFU;
    std::uint32_t bits = size > 0x7F800000U ? 0x7E00 : 0x7C00;
    if (fabsf(value) < 0x1p-14F) {
        bits = static_cast<std::uint32_t>(rintf(fabsf(value) * 0x1p24F));
    } else if (fabsf(value) < 65520.0F) {
        bits = (size - (112U << 23) + 0xFFF + ((size >> 13) & 1)) >> 13;
    }
    target->bits = static_cast<std::uint16_t>(bits | (same_bits<std::uint32_t>(value) >> 16 & 0x8000U));
#endif
}

struct Corners {
    float left, top, right, bottom;

    SCONCE_HD float area() const { return (right - left) * (bottom - top); }

    /// Whether intersection over union is above `limit`.
    SCONCE_HD bool overlaps(const Corners& other, double limit) const {
        const auto shared = [](float low, float high, float other_low, float other_high) {
            const float length = (high < other_high ? high : other_high) - (low > other_low ? low : other_low);
            return length > 0 ? length : 0;
        };
        const float common =
            shared(left, right, other.left, other.right) * shared(top, bottom, other.top, other.bottom);
        return common > 0 && common / (area() + other.area() - common) > limit;
    }
};

/// The workers that share one row of a team kernel. On the CPU that is a single one.
struct Solo {
    static int rank() { return 0; }
    static int size() { return 1; }
    static std::uint64_t largest(std::uint64_t value) { return value; }
    static float sum(float value) { return value; }
};

}  // namespace sconce
