// Runs of a network on made-up pictures, from which the meaning of its outputs is found.
#pragma once

#include <cmath>
#include <functional>
#include <span>

#include "base/tensor.hpp"
#include "recipe/recipe.hpp"

namespace sconce {

/// `exclusive` probabilities add up to 1, and `independent` ones need not. What is `open` may be anything.
/// A segmenter's `narrow_logits` never leave -1 to 1. They give the right mask, but no high score.
enum class ScoreKind { logits, narrow_logits, exclusive, independent, ids, open };

inline bool are_probabilities(ScoreKind kind) { return kind == ScoreKind::exclusive || kind == ScoreKind::independent; }

/// The last two lie far outside any image's range. Probabilities stay between 0 and 1 even there.
enum class ProbeImage { ramps, patches, dark, light, far_below, far_above };

/// Gives a network's map as [1, channels, height, width], or its scores as [1, classes].
using MapOf = std::function<Tensor(const Tensors&)>;

/// What values have been seen. NaN and plus infinity are passed over.
struct ValueRange {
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

/// Runs a model's network for its task.
class Prober {
public:
    using PixelLevels = std::function<float(std::int64_t x, std::int64_t y, std::int64_t channel)>;

    virtual ~Prober() = default;

    /// Both give nothing if the network fails on that input. PixelLevels go from 0 to 255, or beyond.
    virtual Tensors run(ProbeImage scene) const = 0;
    virtual Tensors run(const PixelLevels& levels, std::int64_t columns, std::int64_t rows) const = 0;

    /// Dense, and empty for a tensor without a shape.
    virtual std::vector<float> read(const Tensor& tensor) const = 0;
    ValueRange range_of(const Tensor& tensor) const;

    /// What the graph proves about the output that `part` lies in.
    virtual ScoreKind proven_kind(const Tensor& part) const = 0;

    Tensors first;                       ///< The outputs for the warm-up image.
    std::int64_t width = 0, height = 0;  ///< The input's. Zero if the recipe has no "input".
    bool half = false, keeps_state = false;
};

/// Fails with SCONCE_ERROR_RECIPE.
[[noreturn]] void refuse_second_activation(const Recipe& recipe, const Tensor& output);

}  // namespace sconce
