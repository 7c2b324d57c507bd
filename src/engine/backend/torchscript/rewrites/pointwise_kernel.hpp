#pragma once

#include "cpu/nonlinearity.hpp"

namespace sconce::rewrites {

constexpr int most_links = 8, most_sources = 4, most_axes = 4;

/// One operator of a chain.
struct Link {
    enum Operation { apply, add, subtract, subtract_from, multiply, divide, divide_into };

    Operation operation;
    int source = -1;  ///< Of the other operand. Without one it is `number`.
    float number = 0;
    Nonlinearity function;

    /// Calls `use` with the arithmetic itself, so that a loop inside it chooses nothing.
    template <class Use>
    SCONCE_HD void with_arithmetic(const Use& use) const {
        if (operation == add) use([](float value, float other) { return value + other; });
        if (operation == subtract) use([](float value, float other) { return value - other; });
        if (operation == subtract_from) use([](float value, float other) { return other - value; });
        if (operation == multiply) use([](float value, float other) { return value * other; });
        if (operation == divide) use([](float value, float other) { return value / other; });
        if (operation == divide_into) use([](float value, float other) { return other / value; });
    }
};

/// A tensor as it is met in the order of the result's memory. The first axis moves fastest.
struct Walk {
    const void* data;
    int axes;
    int sizes[most_axes], strides[most_axes];

    SCONCE_HD int offset(int index) const {
        int sum = 0;
        for (int axis = 0; axis + 1 < axes; ++axis) {
            sum += index % sizes[axis] * strides[axis];
            index /= sizes[axis];
        }
        return sum + index * strides[axes - 1];
    }
};

/// The result is cut into rows of `width`, whatever its shape. Values between links stay in FP32.
template <class T>
struct Pointwise {
    static constexpr int width = 1024;

    Walk sources[most_sources];
    Link links[most_links];
    int link_count, total;
    T* target;
    void (*activate)(const Nonlinearity&, float* values, int count);  ///< The CPU's vector code, for FP32.

    SCONCE_HD void operator()(int x, int y) const {
        const int index = y * width + x;
        if (index >= total) return;
        const auto read = [&](const Walk& walk) {
            return to_float(static_cast<const T*>(walk.data)[walk.offset(index)]);
        };
        float value = read(sources[0]);
        for (int i = 0; i < link_count; ++i) {
            const Link& link = links[i];
            const float other = link.source < 0 ? link.number : read(sources[link.source]);
            link.with_arithmetic([&](const auto& combine) { value = combine(value, other); });
            with_function<float>(link.function, [&](const auto& apply) { value = apply(value); });
        }
        store(target + index, value);
    }

    void fill_rows(int /*width*/, int first, int last) const requires(sizeof(T) == sizeof(float)) {
        float gathered[width];
        for (int y = first; y < last; ++y) {
            const int count = clamped(total - y * width, 0, width);
            float* values = target + y * width;
            const float* start = gather(sources[0], y * width, count, values);
            if (start != values) memcpy(values, start, sizeof(float) * count);
            for (int i = 0; i < link_count; ++i) {
                const Link link = links[i];
                if (link.operation == Link::apply) activate(link.function, values, count);
                const float* others =
                    link.source < 0 ? nullptr : gather(sources[link.source], y * width, count, gathered);
                link.with_arithmetic([&](const auto& combine) {
                    for (int x = 0; x < count; ++x)
                        values[x] = combine(values[x], others != nullptr ? others[x] : link.number);
                });
            }
        }
    }

    /// `count` values from `index` on: in place if they lie so, and otherwise copied to `room`.
    static const float* gather(const Walk& walk, int index, int count, float* room) {
        const int stride = walk.strides[0];
        for (int done = 0; done < count;) {
            const float* from = static_cast<const float*>(walk.data) + walk.offset(index + done);
            const int run = clamped(walk.sizes[0] - (index + done) % walk.sizes[0], 1, count - done);
            if (run == count && stride == 1) return from;
            for (int x = 0; x < run; ++x) room[done + x] = from[x * stride];
            done += run;
        }
        return room;
    }
};

}  // namespace sconce::rewrites
