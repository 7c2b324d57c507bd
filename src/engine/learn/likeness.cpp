#include "learn/likeness.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <tuple>

#include "base/error.hpp"
#include "learn/statistics.hpp"
#include "memory/threads.hpp"
#include "patchcore/kernels.hpp"

namespace sconce::learn {
namespace {

constexpr std::size_t sketch_side = 32, sketch_depth = 16;

/// Takes from each column of the rows its mean.
void centre(std::span<float* const> rows, std::size_t length) {
    std::vector<float> mean(length);
    for (const float* row : rows) {
        for (std::size_t i = 0; i < length; ++i) mean[i] += row[i] / static_cast<float>(rows.size());
    }
    for (float* row : rows) std::transform(row, row + length, mean.begin(), row, std::minus());
}

/// A random projection of the first image's patches, on a fixed grid, less their mean.
std::vector<float> sketch_of(std::span<const float> patches, const Shape& shape) {
    const auto size = [&](std::size_t axis) { return static_cast<std::size_t>(shape[axis]); };
    std::vector<float> signs(size(3));
    std::ranges::generate(signs, [random = std::mt19937()]() mutable { return random() % 2 == 0 ? 1.0F : -1.0F; });
    std::vector<float> sketch(sketch_side * sketch_side * sketch_depth);
    std::vector<float*> cells;
    for (std::size_t cell = 0; cell < sketch_side * sketch_side; ++cell) {
        const std::size_t y = cell / sketch_side * size(1) / sketch_side;
        const std::size_t x = cell % sketch_side * size(2) / sketch_side;
        float* sums = cells.emplace_back(&sketch[cell * sketch_depth]);
        for (std::size_t c = 0; c < size(3); ++c)
            sums[c % sketch_depth] += signs[c] * patches[(y * size(2) + x) * size(3) + c];
    }
    centre(cells, sketch_depth);
    return sketch;
}

struct Pair {
    float distance;
    std::size_t first, second;
};

/// Of all pairs of rows, the nearest first.
std::vector<Pair> sorted_pairs(std::span<float* const> rows, std::size_t length) {
    std::vector<Pair> pairs;
    for (std::size_t i = 0; i < rows.size(); ++i) {
        for (std::size_t j = 0; j < i; ++j) pairs.push_back({0, i, j});
    }
    parallel_rows(static_cast<int>(length), static_cast<int>(pairs.size()), [&](int first, int last) {
        for (Pair& pair : std::span(pairs.begin() + first, pairs.begin() + last))
            pair.distance = patchcore::distance_between(rows[pair.first], rows[pair.second], static_cast<int>(length));
    });
    std::ranges::stable_sort(pairs, {}, &Pair::distance);
    return pairs;
}

/// Each sample starts in a group of its own. Groups have the number of one of their samples.
class Groups {
public:
    explicit Groups(std::size_t count) : group_(count), size_(count, 1) {
        std::iota(group_.begin(), group_.end(), std::size_t{0});
    }

    std::size_t of(std::size_t sample) const { return group_[sample]; }
    std::size_t size(std::size_t sample) const { return size_[of(sample)]; }
    bool are_apart(const Pair& pair) const { return of(pair.first) != of(pair.second); }

    void join(const Pair& pair) {
        size_[of(pair.first)] += size(pair.second);
        std::ranges::replace(group_, of(pair.second), of(pair.first));
    }

private:
    std::vector<std::size_t> group_, size_;
};

}  // namespace

void Describer::add(std::span<const float> patches, const Shape& shape) {
    if (sketch_.empty()) sketch_ = sketch_of(patches, shape);
    sums_.resize(static_cast<std::size_t>(shape[3]));
    for (std::size_t at = 0; at < patches.size(); at += sums_.size(), ++count_) {
        const float* patch = &patches[at];
        for (std::size_t c = 0; c < sums_.size(); ++c) sums_[c] += patch[c];
        squares_ += patchcore::sum_of(static_cast<int>(shape[3]), [patch](int c) { return patch[c] * patch[c]; });
    }
}

void Describer::finish(GoodImage& sample) const {
    double variance = squares_ / count_;
    for (const double sum : sums_) {
        sample.mean.push_back(static_cast<float>(sum / count_));
        variance -= std::pow(sum / count_, 2);
    }
    sample.spread = static_cast<float>(std::sqrt(std::max(variance, 0.0)));
    sample.sketch = sketch_;
}

void check_one_product(std::span<GoodImage* const> samples, const std::string& folder) {
    // As shares of the spread within one image. With ResNet-18, the gaps within one product reach 0.5, those between
    // two products start at 0.7, and the usual gap is up to 0.35 within one product and 0.5 between unrelated
    // photographs.
    constexpr float widest_gap = 0.65F;
    constexpr float widest_usual_gap = 0.45F;
    constexpr const char* way_out = ". If all belong together, learn with --keep-all (the option keep_all=on)";

    std::vector<float*> means;
    std::vector<float> spreads;
    for (GoodImage* sample : samples) {
        means.push_back(sample->mean.data());
        spreads.push_back(sample->spread);
    }
    const std::vector<Pair> pairs = sorted_pairs(means, samples[0]->mean.size());
    const auto link_up_to = [&](float limit, std::vector<float>& gaps) {
        Groups groups(samples.size());
        for (const Pair& pair : pairs) {
            if (pair.distance > limit || !groups.are_apart(pair)) continue;
            groups.join(pair);
            gaps.push_back(pair.distance);
        }
        return groups;
    };
    std::vector<float> gaps;
    link_up_to(INFINITY, gaps);
    const float usual_gap = quantile(gaps, 0.5);
    const float spread = quantile(spreads, 0.5);
    if (usual_gap > widest_usual_gap * spread) {
        fail(SCONCE_ERROR_ARGUMENT, "the images in ", folder,
             " are mixed up: they have too little in common to show one ",
             "product. Take them with the line's own camera and light", way_out);
    }

    const Groups groups = link_up_to(std::max(widest_gap * spread, 2 * usual_gap), gaps);
    std::size_t largest = 0;
    for (std::size_t i = 0; i < samples.size(); ++i) largest = groups.size(i) > groups.size(largest) ? i : largest;
    std::vector<std::string> others;
    for (std::size_t i = 0; i < samples.size(); ++i) {
        if (groups.of(i) != groups.of(largest)) others.push_back(samples[i]->name);
    }
    if (others.empty()) return;
    fail(SCONCE_ERROR_ARGUMENT, "the images in ", folder, " are mixed up: ", some_names(others),
         others.size() == 1 ? " looks" : " look", " like another product than the ", groups.size(largest),
         " others, such as ", samples[largest]->name, ". Learn one model for each product", way_out);
}

std::size_t assign_folds(std::span<GoodImage* const> samples) {
    constexpr std::size_t most_folds = 5;
    constexpr float least_correlation = 0.45F;

    // What is left of a sketch without the product's own pattern is the part's grain and marks.
    std::vector<std::vector<float>> sketches;
    std::vector<float*> rows;
    sketches.reserve(samples.size());
    for (const GoodImage* sample : samples) rows.push_back(sketches.emplace_back(sample->sketch).data());
    centre(rows, sketches[0].size());
    for (std::vector<float>& sketch : sketches) {
        const float length = std::sqrt(std::inner_product(sketch.begin(), sketch.end(), sketch.begin(), 1e-30F));
        for (float& value : sketch) value /= length;
    }

    Groups groups(samples.size());
    for (const Pair& pair : sorted_pairs(rows, sketches[0].size())) {
        const bool fits = groups.size(pair.first) + groups.size(pair.second) <= (samples.size() + 2) / 4;
        if (1 - pair.distance * pair.distance / 2 >= least_correlation && groups.are_apart(pair) && fits)
            groups.join(pair);
    }

    // The largest group first, each into the emptiest fold.
    std::vector<std::size_t> order(samples.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    std::ranges::sort(order, std::greater(),
                      [&](std::size_t i) { return std::tuple(groups.size(i), groups.of(i), i); });
    std::vector<std::size_t> filled(most_folds);
    std::size_t fold = 0;
    for (std::size_t at = 0; at < order.size(); ++at) {
        if (at > 0 && groups.of(order[at]) != groups.of(order[at - 1]))
            fold = static_cast<std::size_t>(std::ranges::min_element(filled) - filled.begin());
        samples[order[at]]->fold = fold;
        ++filled[fold];
    }
    return most_folds - static_cast<std::size_t>(std::ranges::count(filled, std::size_t{0}));
}

}  // namespace sconce::learn
