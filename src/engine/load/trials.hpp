// Runs of a network on made-up pictures, from which the meaning of its outputs is found.
#pragma once

#include <cmath>
#include <span>

#include "execute/probe.hpp"

namespace sconce {

using Source = OutputFacts::Source;

/// The last two lie far outside any image's range. Probabilities stay between 0 and 1 even there.
enum class Scene { ramps, patches, dark, light, far_below, far_above };

/// Gives a network's map as [1, channels, height, width], or its scores as [1, classes].
using MapOf = std::function<Tensor(const Tensors&)>;

/// What values have been seen. NaN and plus infinity are passed over.
struct Spread {
    float lowest = INFINITY, highest = -INFINITY;
    bool whole = true, has_one = false;
    std::size_t count = 0;

    void add(std::span<const float> values);
    bool within(float low, float high) const { return lowest >= low && highest <= high; }
    bool in_unit() const { return within(-0.001F, 1.001F); }
    bool fills_unit() const { return in_unit() && lowest < 0.02F && highest > 0.98F; }
    std::string text() const;
};

/// Whether the values of each point add up to `total`. They are dense, as [outer, channels, inner].
bool adds_up(std::span<const float> values, std::int64_t channels, std::int64_t inner, double total, bool half);

class Trials {
public:
    Trials(const LoadedModel& model, Stream& stream, Tensors first)
        : model_(model), stream_(stream), first_(std::move(first)) {}

    /// The outputs for the warm-up image.
    const Tensors& first() const { return first_; }

    /// The input's size. Zero if the recipe has no "input".
    std::int64_t width() const { return side(3); }
    std::int64_t height() const { return side(2); }

    /// Both give nothing if the network fails on that input.
    Tensors run(Scene scene) const;
    Tensors run(const ProbeLevels& levels, std::int64_t width, std::int64_t height) const;

    /// Dense, and empty for a tensor without a shape.
    std::vector<float> read(const Tensor& tensor) const;
    Spread spread_of(const Tensor& tensor) const;

    /// Of the output that `part` lies in.
    Source source_of(const Tensor& part) const;

private:
    std::int64_t side(std::size_t axis) const { return model_.recipe.input ? model_.inputs[0].shape[axis] : 0; }

    const LoadedModel& model_;
    Stream& stream_;
    Tensors first_;
};

/// Fails with SCONCE_ERROR_RECIPE.
[[noreturn]] void refuse_second_activation(const Recipe& recipe, const Tensor& output);

}  // namespace sconce
