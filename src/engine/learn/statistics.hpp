// From the scores of held-out good parts to thresholds.
#pragma once

#include <span>
#include <vector>

#include "learn/samples.hpp"

namespace sconce::learn {

/// The value that no more than 1 - `share` of them exceed.
float quantile(std::vector<float> values, double share);

/// A score above this is too far from the others to be chance. A few defective parts do not move it.
float suspect_limit(std::span<GoodImage* const> samples);

/// All are distances.
struct Thresholds {
    float floor;    ///< That of a usual place on a good part.
    float outline;  ///< A region reaches as far as this.
    float find;     ///< A region has a peak above this.

    /// As the model gives it: 0 at `floor`, and 1 at `find`.
    float heat(float distance) const { return (distance - floor) / (find - floor); }
};

/// `false_rejects` is the share of good parts that may lie above `find`.
Thresholds choose_thresholds(std::span<GoodImage* const> samples, double false_rejects);

}  // namespace sconce::learn
