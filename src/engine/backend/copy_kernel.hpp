// Copies a tensor into another of the same shape, and converts its values.
#pragma once

#include <type_traits>

#include "base/tensor.hpp"
#include "memory/kernel.hpp"

namespace sconce {

/// Calls `use` with `data` as a pointer to that type.
template <class Use>
SCONCE_HD void with_elements(Type type, void* data, Use use) {
    switch (type) {
        case Type::float32:
            return use(static_cast<float*>(data));
        case Type::float16:
            return use(static_cast<Half*>(data));
        case Type::float64:
            return use(static_cast<double*>(data));
        case Type::uint8:
            return use(static_cast<std::uint8_t*>(data));
        case Type::int8:
            return use(static_cast<std::int8_t*>(data));
        case Type::int16:
            return use(static_cast<std::int16_t*>(data));
        case Type::int32:
            return use(static_cast<std::int32_t*>(data));
        case Type::int64:
            return use(static_cast<std::int64_t*>(data));
        case Type::boolean:
            return use(static_cast<bool*>(data));
    }
}

template <class To, class From>
SCONCE_HD void convert(To* target, From value) {
    if constexpr (std::is_same_v<To, From>) {
        *target = value;
    } else if constexpr (std::is_same_v<From, Half>) {
        convert(target, to_float(value));
    } else if constexpr (std::is_same_v<To, Half>) {
        store(target, static_cast<float>(value));
    } else if constexpr (std::is_same_v<To, bool>) {
        *target = value != 0;
    } else if constexpr (std::is_floating_point_v<To>) {
        *target = static_cast<To>(value);
    } else if constexpr (std::is_floating_point_v<From>) {
        // Adding this and taking it away rounds to the nearest whole number, ties to even, without a call.
        constexpr double rounder = 0x1.8p52;
        const double number = value >= -0x1p50 ? (value < 0x1p50 ? static_cast<double>(value) : 0x1p50) : -0x1p50;
        convert(target, static_cast<std::int64_t>(number + rounder - rounder));
    } else {
        constexpr auto highest = static_cast<std::int64_t>(~0ULL >> (64 - 8 * sizeof(To) + std::is_signed_v<To>));
        *target = static_cast<To>(clamped<std::int64_t>(value, std::is_signed_v<To> ? -highest - 1 : 0, highest));
    }
}

/// A grid's x is the first axis, and its y counts through all others.
struct CopyTensor {
    static constexpr int most_axes = 8;

    struct Axis {
        std::int64_t size, target_stride, source_stride;
    };

    void* target;
    void* source;
    Type target_type, source_type;
    int rank;
    Axis axes[most_axes];

    SCONCE_HD void copy(int first, int last, std::int64_t row) const {
        std::int64_t target_at = 0;
        std::int64_t source_at = 0;
        for (int axis = 1; axis < rank; row /= axes[axis++].size) {
            target_at += row % axes[axis].size * axes[axis].target_stride;
            source_at += row % axes[axis].size * axes[axis].source_stride;
        }
        const Axis along = axes[0];
        with_elements(target_type, target, [&](auto* to) {
            with_elements(source_type, source, [&, along, first, last](const auto* from) {
                auto* const written = to + target_at;
                const auto* const read = from + source_at;
                for (int x = first; x < last; ++x)
                    convert(written + x * along.target_stride, read[x * along.source_stride]);
            });
        });
    }

    SCONCE_HD void operator()(int x, int y) const { copy(x, x + 1, y); }

    void fill_rows(int width, int first, int last) const {
        for (int y = first; y < last; ++y) copy(0, width, y);
    }
};

}  // namespace sconce
