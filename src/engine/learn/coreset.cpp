#include "learn/coreset.hpp"

#include <algorithm>
#include <numeric>

#include "backend/tensors.hpp"
#include "patchcore/kernels.hpp"
#include "patchcore/memory_bank.hpp"

namespace sconce::learn {
namespace {

constexpr std::size_t most_floats = 64'000'000;
constexpr float unused = -1;

}  // namespace

PatchStore::PatchStore(int channels, std::size_t samples)
    : channels_(static_cast<std::size_t>(channels)),
      share_(std::max<std::size_t>(most_floats / channels_ / samples, 1)) {
    patches_.reserve(share_ * samples * channels_);  // pages that are never touched cost nothing
}

void PatchStore::add(std::size_t sample, std::span<const float> patches) {
    if (owners_.empty() || owners_.back() != sample) seen_of_last_ = 0;
    for (auto next = patches.begin(); next != patches.end(); next += static_cast<std::ptrdiff_t>(channels_), ++seen_) {
        if (++seen_of_last_ <= share_) {
            patches_.insert(patches_.end(), next, next + static_cast<std::ptrdiff_t>(channels_));
            owners_.push_back(sample);
        } else if (const std::size_t place = random_() % seen_of_last_; place < share_) {  // reservoir sampling
            std::copy_n(next, channels_, &patches_[(owners_.size() - share_ + place) * channels_]);
        }
    }
}

/// The greedy method takes the farthest patch, and then measures all patches against it, which is bound by the speed of
/// memory. This takes many from among the farthest few, while they are nearly as far as any other can be. One matrix
/// product then measures all patches against the whole round.
std::vector<float> PatchStore::pick_round(const std::vector<float>& distances, std::size_t most) const {
    constexpr std::size_t most_candidates = 1024;
    constexpr float nearly = 0.9F;
    std::vector<std::pair<float, std::size_t>> candidates;
    candidates.reserve(distances.size());
    for (std::size_t i = 0; i < distances.size(); ++i) candidates.emplace_back(distances[i], i);
    float limit = 0;
    if (candidates.size() > most_candidates) {
        std::ranges::nth_element(candidates, candidates.begin() + most_candidates, std::greater());
        limit = std::max(nearly * candidates[most_candidates].first, 0.0F);
        candidates.resize(most_candidates);
    }
    std::vector<float> picked;
    while (picked.size() < most * channels_) {
        std::erase_if(candidates, [&](const auto& candidate) { return candidate.first <= limit; });
        if (candidates.empty()) break;
        const float* farthest = patch(std::ranges::max_element(candidates)->second);
        picked.insert(picked.end(), farthest, farthest + channels_);
        for (auto& [distance, index] : candidates)
            distance =
                std::min(distance, patchcore::distance_between(farthest, patch(index), static_cast<int>(channels_)));
    }
    return picked;
}

std::vector<float> PatchStore::coreset(std::size_t size, const std::function<bool(std::size_t)>& is_used) {
    const Shape shape{std::ssize(owners_), static_cast<std::int64_t>(channels_)};
    if (Stream::current().device().shares_host_memory()) {
        on_device_ = {"", Type::float32, shape, dense_strides(shape), {std::shared_ptr<void>(), patches_.data()}};
    } else if (!on_device_.data) {
        on_device_ = allocate_tensor(Type::float32, shape);
        Stream::current().upload(on_device_.data.get(), std::as_bytes(std::span(patches_)));
    }

    std::vector<float> distances;
    distances.reserve(owners_.size());
    for (const std::size_t owner : owners_) distances.push_back(is_used(owner) ? INFINITY : unused);
    const float* first = patch(static_cast<std::size_t>(std::ranges::max_element(distances) - distances.begin()));
    std::vector<float> bank;
    for (std::vector<float> round(first, first + channels_); !round.empty();
         round = pick_round(distances, size - bank.size() / channels_)) {
        bank.insert(bank.end(), round.begin(), round.end());
        if (bank.size() >= size * channels_) break;
        const Tensor found = patchcore::MemoryBank(round, static_cast<int>(channels_)).distances(on_device_);
        std::ranges::transform(distances, read_values({found})[0], distances.begin(),
                               [](float a, float b) { return std::min(a, b); });
    }
    return bank;
}

}  // namespace sconce::learn
