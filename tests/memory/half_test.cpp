#include <gtest/gtest.h>

#include "memory/kernel.hpp"

namespace sconce {
namespace {

constexpr int infinity = 0x7C00;

/// By IEEE 754's definition.
float value_of(int bits) {
    const int exponent = bits >> 10;
    return std::ldexp(static_cast<float>((bits & 1023) + (exponent > 0 ? 1024 : 0)), std::max(exponent, 1) - 25);
}

int rounded(float value) {
    Half half{};
    store(&half, value);
    return half.bits;
}

TEST(Half, EveryValueWidensExactly) {
    for (std::uint16_t bits = 0; bits < infinity; ++bits) {
        ASSERT_EQ(to_float(Half{bits}), value_of(bits));
        ASSERT_EQ(to_float(Half{static_cast<std::uint16_t>(bits | 0x8000)}), -value_of(bits));
    }
    EXPECT_EQ(to_float(Half{infinity}), INFINITY);
    EXPECT_TRUE(std::isnan(to_float(Half{infinity + 1})));
}

TEST(Half, RoundsToNearestWithTiesToEven) {
    for (int bits = 0; bits < infinity; ++bits) {
        const float tie = (value_of(bits) + value_of(bits + 1)) / 2;
        ASSERT_EQ(rounded(-value_of(bits)), bits | 0x8000);
        ASSERT_EQ(rounded(std::nextafter(tie, 0.0F)), bits);
        ASSERT_EQ(rounded(tie), bits + bits % 2);
        ASSERT_EQ(rounded(std::nextafter(tie, INFINITY)), bits + 1);
    }
    EXPECT_GT(rounded(NAN) & 0x7FFF, infinity);
}

}  // namespace
}  // namespace sconce
