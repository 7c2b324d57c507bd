// Activation functions, for a float on either device or a vector of floats on the CPU. NaN stays NaN in all of them.
#pragma once

#include "memory/kernel.hpp"

namespace sconce {

struct Nonlinearity {
    enum Kind { none, relu, clamp, leaky_relu, sigmoid, silu, hardsigmoid, hardswish, gelu };

    Kind kind = none;
    float low = 0, high = 0;  ///< The bounds of clamp. The slope of leaky_relu is `low`.
};

// What the functions below need of a number. As in the processor's instructions, NaN gives the second operand.
SCONCE_HD float larger(float a, float b) { return a > b ? a : b; }
SCONCE_HD float smaller(float a, float b) { return a < b ? a : b; }
SCONCE_HD float if_negative(float test, float yes, float no) { return test < 0 ? yes : no; }
SCONCE_HD float multiply_add(float a, float b, float c) { return a * b + c; }
SCONCE_HD float exponential(float value) { return expf(value); }

/// By formula 7.1.26 of Abramowitz and Stegun, like LibTorch's vector code. It is within 1.5e-7.
template <class V>
SCONCE_HD V normal_distribution(V x) {
    const V t = V(1) / multiply_add(larger(V(0) - x, x), V(0.3275911F * 0.70710678F), V(1));
    V series = multiply_add(t, V(1.061405429F), V(-1.453152027F));
    series = multiply_add(t, series, V(1.421413741F));
    series = multiply_add(t, series, V(-0.284496736F));
    series = multiply_add(t, series, V(0.254829592F));
    const V tail = V(0.5F) * t * series * exponential(V(-0.5F) * x * x);
    return if_negative(x, tail, V(1) - tail);
}

/// Calls `use` with the function itself, so that a loop inside it chooses nothing.
template <class V, class Use>
SCONCE_HD void with_function(const Nonlinearity& function, const Use& use) {
    const V low(function.low);
    const V high(function.high);
    const auto ramp = [](V x) { return smaller(V(6), larger(V(0), x + V(3))); };
    switch (function.kind) {
        case Nonlinearity::none:
            return use([](V x) { return x; });
        case Nonlinearity::relu:
            return use([](V x) { return larger(V(0), x); });
        case Nonlinearity::clamp:
            return use([&](V x) { return smaller(high, larger(low, x)); });
        case Nonlinearity::leaky_relu:
            return use([&](V x) { return if_negative(x, x * low, x); });
        case Nonlinearity::sigmoid:
            return use([](V x) { return V(1) / (V(1) + exponential(V(0) - x)); });
        case Nonlinearity::silu:
            return use([](V x) { return x / (V(1) + exponential(V(0) - x)); });
        case Nonlinearity::hardsigmoid:
            return use([&](V x) { return ramp(x) / V(6); });
        case Nonlinearity::hardswish:
            return use([&](V x) { return x * ramp(x) / V(6); });
        case Nonlinearity::gelu:
            return use([](V x) { return x * normal_distribution(x); });
    }
}

}  // namespace sconce
