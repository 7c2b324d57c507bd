// Which images show the same part, and whether all show the same product.
#pragma once

#include <span>

#include "base/tensor.hpp"
#include "learn/samples.hpp"

namespace sconce::learn {

/// Fills in a sample's mean, spread and sketch from the patches of its runs, of which a tiled image has several.
class Describer {
public:
    /// `patches` have the shape [N, H, W, channels].
    void add(std::span<const float> patches, const Shape& shape);
    void finish(GoodImage& sample) const;

private:
    std::vector<double> sums_;
    double squares_ = 0, count_ = 0;
    std::vector<float> sketch_;
};

/// Fails if the samples fall into groups that have little in common.
void check_one_product(std::span<GoodImage* const> samples, const std::string& folder);

/// Gives each a fold, and returns how many there are. Images that seem to show one part get the same: a part that has
/// been learned from another photograph scores too low, and so would the threshold.
std::size_t assign_folds(std::span<GoodImage* const> samples);

}  // namespace sconce::learn
