// Keeps the patches of the good parts, and chooses those that stand for all.
#pragma once

#include <functional>
#include <random>
#include <span>
#include <vector>

#include "base/tensor.hpp"

namespace sconce::learn {

class PatchStore {
public:
    /// Each of that many samples gets an equal share of a fixed amount of memory.
    PatchStore(int channels, std::size_t samples);

    /// A sample's patches come one call after another. Of more than its share, a random choice is kept.
    void add(std::size_t sample, std::span<const float> patches);

    /// Of all samples, the ones not kept included.
    std::uint64_t seen() const { return seen_; }

    /// Up to `size` patches of the samples that `is_used` takes, such that no other is far from all of them. It runs on
    /// Stream::current(), and nothing is added after it.
    std::vector<float> coreset(std::size_t size, const std::function<bool(std::size_t)>& is_used);

private:
    const float* patch(std::size_t index) const { return &patches_[index * channels_]; }
    std::vector<float> pick_round(const std::vector<float>& distances, std::size_t most) const;

    std::size_t channels_, share_;
    std::vector<float> patches_;
    std::vector<std::size_t> owners_;
    std::uint64_t seen_ = 0, seen_of_last_ = 0;
    std::mt19937_64 random_;
    Tensor on_device_;
};

}  // namespace sconce::learn
