#include "preprocess/filters.hpp"

#include <bit>
#include <cmath>
#include <numeric>

#include "preprocess/kernels.hpp"

namespace sconce {
namespace {

struct FloatTaps {
    int first = 0;
    std::vector<double> weights;
    bool folded = false;  ///< At an edge, where both of two taps read the first pixel.

    int count() const { return folded ? 1 : static_cast<int>(weights.size()); }
};

/// An axis in floating point. OpenCV divides the other way and inverts, which can differ in the last bit.
struct FloatAxis {
    explicit FloatAxis(const AxisPlacement& axis)
        : size(static_cast<int>(axis.source)),
          growth(static_cast<double>(axis.resized) / static_cast<double>(axis.source)),
          opencv_step(1 / growth),
          pillow_step(static_cast<double>(axis.source) / static_cast<double>(axis.resized)) {}

    int size;
    double growth, opencv_step, pillow_step;
};

int floor_int(double value) { return static_cast<int>(std::floor(value)); }

FloatTaps nearest_tap(const FloatAxis& axis, double at) {
    return {std::min(floor_int(at * axis.opencv_step), axis.size - 1), {1}};
}

FloatTaps two_taps(const FloatAxis& axis, int first, float fraction) {
    return {std::clamp(first, 0, axis.size - 1), {1 - fraction, fraction}, first < 0 || first >= axis.size - 1};
}

FloatTaps linear_taps(const FloatAxis& axis, double at) {
    const auto centre = static_cast<float>((at + 0.5) * axis.opencv_step - 0.5);
    return two_taps(axis, floor_int(centre), centre - std::floor(centre));
}

/// OpenCV's area resize when either axis grows.
FloatTaps growing_area_taps(const FloatAxis& axis, double at) {
    const int first = floor_int(at * axis.opencv_step);
    const auto overhang = static_cast<float>(at + 1 - (first + 1) * axis.growth);
    return two_taps(axis, first, overhang <= 0 ? 0 : overhang - std::floor(overhang));
}

FloatTaps box_taps(const FloatAxis& axis, double at) {
    const double from = at * axis.opencv_step;
    const double to = std::min<double>(from + axis.opencv_step, axis.size);
    FloatTaps entry{floor_int(from), {}};
    for (int pixel = entry.first; pixel < to; ++pixel) {
        const double covered = std::min(to, pixel + 1.0) - std::max<double>(from, pixel);
        entry.weights.push_back(covered / (to - from));
    }
    return entry;
}

double triangle(double distance) { return distance < 1 ? 1 - distance : 0; }

/// Keys' cubic, with a = -0.5.
double cubic(double distance) {
    if (distance < 1) return (1.5 * distance - 2.5) * distance * distance + 1;
    return distance < 2 ? (((distance - 5) * distance + 8) * distance - 4) * -0.5 : 0;
}

/// Pillow widens the filter as the image shrinks, which is what antialiases it.
template <double (*shape)(double), int radius>
FloatTaps pillow_taps(const FloatAxis& axis, double at) {
    const double widening = std::max(axis.pillow_step, 1.0);
    const double centre = (at + 0.5) * axis.pillow_step;
    FloatTaps entry{std::max(floor_int(centre - radius * widening + 0.5), 0), {}};
    const int end = std::min(floor_int(centre + radius * widening + 0.5), axis.size);
    std::vector<double> weights;
    for (int pixel = entry.first; pixel < end; ++pixel) {
        weights.push_back(shape(std::abs((pixel - centre + 0.5) * (1 / widening))));
    }
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (const double weight : weights) entry.weights.push_back(weight / total);
    return entry;
}

using TapRule = FloatTaps (*)(const FloatAxis&, double);

std::int32_t to_word(double weight, Arithmetic arithmetic) {
    if (arithmetic == Arithmetic::linear) return static_cast<std::int32_t>(std::lrint(weight * (1 << linear_bits)));
    if (arithmetic == Arithmetic::pillow)
        return static_cast<std::int32_t>(weight * (1 << pillow_bits) + (weight < 0 ? -0.5 : 0.5));
    return std::bit_cast<std::int32_t>(static_cast<float>(weight));
}

/// With `keep_folded`, an entry of one tap still has its two weights.
Filter tabulate(const AxisPlacement& placement, TapRule taps, Arithmetic weights_for, bool keep_folded) {
    const FloatAxis axis(placement);
    Filter filter{0, {}, axis.size, 0};
    std::vector<FloatTaps> entries;
    for (int at = placement.begin(); at < placement.end(); ++at) {
        FloatTaps& entry = entries.emplace_back(taps(axis, static_cast<double>(at - placement.offset)));
        if (entry.folded && !keep_folded) entry.weights = {1};
        filter.entry_words = std::max(filter.entry_words, 2 + static_cast<int>(entry.weights.size()));
        filter.first = std::min(filter.first, entry.first);
        filter.last = std::max(filter.last, entry.first + entry.count());
    }
    for (const FloatTaps& entry : entries) {
        const std::size_t start = filter.words.size();
        filter.words.insert(filter.words.end(), {entry.first, entry.count()});
        for (const double weight : entry.weights) filter.words.push_back(to_word(weight, weights_for));
        filter.words.resize(start + static_cast<std::size_t>(filter.entry_words));
    }
    return filter;
}

/// The order shows in the result, because Pillow rounds to 8 bits between its passes.
bool pillow_goes_vertical_first(const AxisPlacement& x, const AxisPlacement& y, int version) {
    if (y.resized >= y.source) return false;
    return version >= 13 ? y.source - y.resized > 2 * (x.source - x.resized) : y.source > 100 * x.source;
}

}  // namespace

Filters make_filters(const AxisPlacement& x, const AxisPlacement& y, const InputRecipe& input, bool floats) {
    const auto make = [&](Arithmetic arithmetic, TapRule taps) {
        const Arithmetic weights_for = floats ? Arithmetic::area : arithmetic;
        return Filters{arithmetic, tabulate(x, taps, weights_for, false), tabulate(y, taps, weights_for, !floats),
                       pillow_goes_vertical_first(x, y, input.pillow_version)};
    };
    const bool same_size = x.resized == x.source && y.resized == y.source;
    switch (same_size ? Resize::nearest : input.resize.value()) {
        case Resize::opencv_linear:
            return make(Arithmetic::linear, linear_taps);
        case Resize::opencv_area:
            return x.resized <= x.source && y.resized <= y.source ? make(Arithmetic::area, box_taps)
                                                                  : make(Arithmetic::linear, growing_area_taps);
        case Resize::pillow_bilinear:
        case Resize::torch_bilinear:
            return make(Arithmetic::pillow, pillow_taps<triangle, 1>);
        case Resize::pillow_bicubic:
            return make(Arithmetic::pillow, pillow_taps<cubic, 2>);
        default:
            return make(Arithmetic::pick, nearest_tap);
    }
}

}  // namespace sconce
