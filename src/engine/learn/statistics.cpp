#include "learn/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/error.hpp"

namespace sconce::learn {
namespace {

std::vector<float> scores_of(std::span<GoodImage* const> samples) {
    std::vector<float> scores;
    for (const GoodImage* sample : samples) scores.push_back(sample->score);
    return scores;
}

/// How many standard deviations above its mean Gumbel's distribution leaves that share. A score is the highest of many
/// distances, and such maxima have its long tail.
double deviations_for(double share) {
    return std::sqrt(6.0) / std::numbers::pi * (-std::log(-std::log1p(-share)) - std::numbers::egamma);
}

}  // namespace

float quantile(std::vector<float> values, double share) {
    const auto above = static_cast<std::ptrdiff_t>((1 - share) * static_cast<double>(values.size()));
    const auto place = values.end() - 1 - std::min(above, std::ssize(values) - 1);
    std::nth_element(values.begin(), place, values.end());
    return *place;
}

float suspect_limit(std::span<GoodImage* const> samples) {
    constexpr float deviations = 3.5F;
    constexpr float deviation_per_mad = 1.4826F;
    constexpr float least_deviation = 0.06F;  // of the median: a few scores may lie close together by chance
    std::vector<float> scores = scores_of(samples);
    const float median = quantile(scores, 0.5);
    for (float& score : scores) score = std::abs(score - median);
    return median + deviations * std::max(deviation_per_mad * quantile(scores, 0.5), least_deviation * median);
}

Thresholds choose_thresholds(std::span<GoodImage* const> samples, double false_rejects) {
    const std::vector<float> scores = scores_of(samples);
    const auto count = static_cast<double>(scores.size());
    const double mean = std::accumulate(scores.begin(), scores.end(), 0.0) / count;
    double variance = 0;
    for (const float score : scores) variance += std::pow(score - mean, 2) / (count - 1);
    // Twenty scores cannot show the highest of a hundred, so a fitted distribution stands in for the rest.
    const auto fitted =
        static_cast<float>(mean + deviations_for(false_rejects) * std::sqrt(variance * (1 + 1 / count)));
    constexpr float above_rounding = 1.001F;
    const float find = std::max(fitted, quantile(scores, 1 - false_rejects) * above_rounding);

    constexpr std::size_t step = 7;
    std::vector<float> heat{0};
    for (const GoodImage* sample : samples) {
        for (std::size_t i = 0; i < sample->heat.size(); i += step) {
            if (sample->heat[i] > 0) heat.push_back(sample->heat[i]);  // pixels that the network does not see have none
        }
    }
    const float floor = quantile(heat, 0.5);
    if (!(find > floor * above_rounding))
        fail(SCONCE_ERROR_ARGUMENT,
             "the backbone sees no difference between the images. Check that they show the parts");

    // Low enough that a scratch measures too long rather than too short, but above most of a good part, so that a
    // region does not flood it.
    const auto part_way = [&](float share) { return floor + share * (find - floor); };
    return {floor, std::clamp(quantile(heat, 0.9), part_way(0.33F), part_way(0.8F)), find};
}

}  // namespace sconce::learn
