// Arithmetic on the vector type V of avx2.cpp or avx512.cpp, which all kinds of convolution share.
#pragma once

#include "cpu/routines.hpp"

// Only a loop that is wholly unrolled keeps an array in registers.
#ifdef _MSC_VER
#define SCONCE_UNROLL
#define SCONCE_FLATTEN
#else
#define SCONCE_UNROLL _Pragma("GCC unroll 24")
#define SCONCE_FLATTEN __attribute__((flatten))
#endif

namespace sconce::cpu {

template <class V>
int at_most(std::int64_t value, int limit) {
    return value < limit ? static_cast<int>(value) : limit;
}

/// For sums with 1: it stops at e^-60, short of subnormal numbers, which are slow.
template <class V>
SCONCE_HD V vector_exponential(V x) {
    x = smaller(V(89), larger(V(-60), x));
    const V twos = rounded(x * V(1.44269504F));
    const V rest = multiply_add(twos, V(2.12194440e-4F), multiply_add(twos, V(-0.693359375F), x));
    V series = multiply_add(rest, V(1.0F / 5040), V(1.0F / 720));
    series = multiply_add(rest, series, V(1.0F / 120));
    series = multiply_add(rest, series, V(1.0F / 24));
    series = multiply_add(rest, series, V(1.0F / 6));
    series = multiply_add(rest, series, V(0.5F));
    series = multiply_add(rest, series, V(1));
    return multiply_add(rest, series, V(1)) * two_to_the(twos);
}

template <class V>
void activate(const Nonlinearity& function, float* values, int count) {
    with_function<V>(function, [&](const auto& apply) {
        for (int at = 0; at < count; at += V::lanes)
            apply(V::load(values + at, count - at)).store(values + at, count - at);
    });
}

/// An output pixel, or a tile.
template <class V>
struct Place {
    int image, y, x;

    Place(std::int64_t index, int height, int width)
        : image(static_cast<int>(index / width / height)),
          y(static_cast<int>(index / width % height)),
          x(static_cast<int>(index % width)) {}

    void advance(int height, int width) {
        if (++x < width) return;
        x = 0;
        if (++y < height) return;
        y = 0;
        ++image;
    }
};

template <class V>
SCONCE_HD float* pixel_at(const Pixels& pixels, int image, int y, int x) {
    return pixels.data + image * pixels.image_stride + y * pixels.row_stride + x * pixels.column_stride;
}

template <class V>
struct Panel {
    int first, channels, vectors, width;

    Panel(const Convolution& job, int first_channel)
        : first(first_channel),
          channels(at_most<V>(job.output.channels - first, V::panel)),
          vectors((channels + V::lanes - 1) / V::lanes),
          width(vectors * V::lanes) {}

    /// Its weights for the slice that starts at `input`.
    const float* weights(const Convolution& job, int input) const {
        return job.weights +
               (std::int64_t{first} * job.input.channels + input * width) * job.down.size * job.across.size;
    }
};

/// Ends the sums of the part that starts at channel `first`, for `count` output pixels from `place`, and writes them.
template <class V>
void finish(const Convolution& job, Place<V> place, int count, int first, const float* sums) {
    const int channels = at_most<V>(job.output.channels - first, part_channels);
    const Pixels output = job.output;
    const Pixels residual = job.residual;
    const bool before = residual.data != nullptr && !job.epilogue.residual_last;
    const bool after = residual.data != nullptr && job.epilogue.residual_last;
    const float* bias = job.bias + first;
    float* target = pixel_at<V>(output, place.image, place.y, place.x) + first;
    with_function<V>(job.epilogue.function, [&](const auto& apply) {
        for (int i = 0; i < count; ++i, sums += part_channels, target += output.column_stride) {
            const float* other = before || after ? pixel_at<V>(residual, place.image, place.y, place.x) + first : sums;
            for (int c = 0; c < channels; c += V::lanes) {
                V value = V::load(sums + c) + V::load(bias + c);
                if (before) value = value + V::load(other + c, channels - c);
                value = apply(value);
                if (after) value = value + V::load(other + c, channels - c);
                value.store(target + c, channels - c);
            }
            place.advance(output.height, output.width);
        }
    });
}

/// What finish() does, for sums that are still in registers. It serves the functions that take a few instructions.
struct Writeback {
    const float* bias;
    const float* residual;  ///< Null, or laid out as the target.
    float* target;
    std::int64_t pitch;
    int channels;
    Epilogue epilogue;
};

template <class V>
bool can_end_in_registers(const Convolution& job) {
    const Nonlinearity::Kind kind = job.epilogue.function.kind;
    const Pixels& residual = job.residual;
    const Pixels& output = job.output;
    return (kind == Nonlinearity::none || kind == Nonlinearity::relu || kind == Nonlinearity::clamp ||
            kind == Nonlinearity::hardswish) &&
           (residual.data == nullptr ||
            (residual.column_stride == output.column_stride && residual.row_stride == output.row_stride &&
             residual.image_stride == output.image_stride));
}

/// Sets each of the sums to what `change` makes of it and its row and vector.
template <class V, int rows, int vectors, class Change>
SCONCE_HD void change_each(V (&sums)[rows][vectors], const Change& change) {
    SCONCE_UNROLL
    for (int r = 0; r < rows; ++r) {
        SCONCE_UNROLL
        for (int v = 0; v < vectors; ++v) sums[r][v] = change(sums[r][v], r, v);
    }
}

template <class V, int rows, int vectors>
SCONCE_HD void end_in_registers(V (&sums)[rows][vectors], const Writeback writeback) {
    const int last = writeback.channels - (vectors - 1) * V::lanes;
    const auto add_residual = [&](V sum, int r, int v) {
        return sum +
               V::load(writeback.residual + r * writeback.pitch + v * V::lanes, v + 1 < vectors ? V::lanes : last);
    };
    const Nonlinearity function = writeback.epilogue.function;
    change_each(sums, [&](V sum, int /*r*/, int v) { return sum + V::load(writeback.bias + v * V::lanes); });
    if (writeback.residual != nullptr && !writeback.epilogue.residual_last) change_each(sums, add_residual);
    const auto each = [&](const auto& apply) {
        change_each(sums, [&](V sum, int /*r*/, int /*v*/) { return apply(sum); });
    };
    if (function.kind == Nonlinearity::relu) with_function<V>({Nonlinearity::relu}, each);
    if (function.kind == Nonlinearity::clamp)
        with_function<V>({Nonlinearity::clamp, function.low, function.high}, each);
    if (function.kind == Nonlinearity::hardswish) with_function<V>({Nonlinearity::hardswish}, each);
    if (writeback.residual != nullptr && writeback.epilogue.residual_last) change_each(sums, add_residual);
    change_each(sums, [&](V sum, int r, int v) {
        sum.store(writeback.target + r * writeback.pitch + v * V::lanes, v + 1 < vectors ? V::lanes : last);
        return sum;
    });
}

/// A few rows of a matrix product. Each row is `runs` runs of `depth` floats.
struct MatrixProduct {
    const float* const* rows;  ///< register_rows pointers for each run.
    int runs, depth;
    const float* weights;
    const float* ahead;                    ///< A cache line from here on is fetched with each step.
    float* sums;                           ///< Its rows are part_channels apart.
    bool adds;                             ///< To what `sums` holds.
    const Writeback* writeback = nullptr;  ///< If there is one, the sums go through it in place of to `sums`.
};

template <class V, int rows, int vectors>
SCONCE_FLATTEN void multiply_in_registers(const MatrixProduct& product) {
    V sums[rows][vectors];
    SCONCE_UNROLL
    for (int r = 0; r < rows; ++r) {
        SCONCE_UNROLL
        for (int v = 0; v < vectors; ++v) sums[r][v] = V(0);
    }
    const float* weights = product.weights;
    const float* ahead = product.ahead;
    const std::int64_t depth = product.depth;
    int run = 0;
    do {
        const float* const* row = product.rows + run * register_rows;
        std::int64_t k = 0;
        do {
            V::prefetch(ahead);
            V weight[vectors];
            SCONCE_UNROLL
            for (int v = 0; v < vectors; ++v) weight[v] = V::load(weights + v * V::lanes);
            SCONCE_UNROLL
            for (int r = 0; r < rows; ++r) {
                const V value(row[r][k]);
                SCONCE_UNROLL
                for (int v = 0; v < vectors; ++v) sums[r][v] = multiply_add(value, weight[v], sums[r][v]);
            }
            weights += vectors * V::lanes;
            ahead += line_floats;
        } while (++k < depth);
    } while (++run < product.runs);

    float* start = product.sums;
    const auto place = [start](int r, int v) { return start + r * part_channels + v * V::lanes; };
    if (product.adds) change_each(sums, [&](V sum, int r, int v) { return sum + V::load(place(r, v)); });
    if (product.writeback != nullptr) return end_in_registers(sums, *product.writeback);
    change_each(sums, [&](V sum, int r, int v) {
        sum.store(place(r, v));
        return sum;
    });
}

template <class V, int most_rows = register_rows, int most_vectors = V::panel / V::lanes>
SCONCE_HD void multiply(const MatrixProduct& product, int rows, int vectors) {
    if constexpr (most_rows > 1) {
        if (rows < most_rows) return multiply<V, most_rows - 1, most_vectors>(product, rows, vectors);
    }
    if constexpr (most_vectors > 1) {
        if (vectors < most_vectors) return multiply<V, most_rows, most_vectors - 1>(product, rows, vectors);
    }
    multiply_in_registers<V, most_rows, most_vectors>(product);
}

/// How many of the `left` rows to multiply next. The last groups take five, so that none is left with very few.
template <class V>
int next_rows(int left) {
    const int groups = (left + register_rows - 1) / register_rows;
    return (left + groups - 1) / groups;
}

}  // namespace sconce::cpu
