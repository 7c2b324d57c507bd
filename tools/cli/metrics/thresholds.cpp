#include "metrics/thresholds.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace sconce::cli {
namespace {

/// The number of fewest digits in the middle half of (low, high].
double short_number_between(double low, double high) {
    const double middle = low + (high - low) / 2;
    for (std::int64_t power = 1; power < 1000000000000000000; power *= 10) {
        const auto scale = static_cast<double>(power);
        const double rounded = std::round(middle * scale) / scale;
        if (rounded > low && std::abs(rounded - middle) <= (high - low) / 4) return rounded;
    }
    return high;
}

}  // namespace

ThresholdCurve::ThresholdCurve(std::vector<ScoredPart> parts, bool whole, double hidden)
    : whole_(whole), hidden_(hidden) {
    std::ranges::sort(parts, {}, &ScoredPart::score);
    defective_ = std::ranges::count(parts, true, &ScoredPart::defective);
    good_ = parts.size() - defective_;
    OperatingPoint point{0, 0, good_};
    for (const ScoredPart& part : parts) {
        if (std::isinf(part.score)) break;
        point.threshold = part.score;
        if (points_.empty() || points_.back().threshold != part.score) points_.push_back(point);
        point.escapes += part.defective ? 1 : 0;
        point.false_rejects -= part.defective ? 0 : 1;
    }
    const double top = point.threshold;
    point.threshold =
        whole ? std::floor(top) + 1 : short_number_between(top, top + (top == 0 ? 1 : std::abs(top) / 50));
    points_.push_back(point);
}

OperatingPoint ThresholdCurve::at(double threshold) const {
    const auto found = std::ranges::lower_bound(points_, threshold, {}, &OperatingPoint::threshold);
    const OperatingPoint& point = found == points_.end() ? points_.back() : *found;
    return {threshold, point.escapes, point.false_rejects};
}

OperatingPoint ThresholdCurve::best_for(std::size_t escapes) const {
    auto last = std::ranges::upper_bound(points_, escapes, {}, &OperatingPoint::escapes) - 1;
    // A higher threshold is no better if all that it lets through is defective.
    while (last != points_.begin() && (last - 1)->false_rejects == last->false_rejects) --last;
    return just_below(last);
}

OperatingPoint ThresholdCurve::best_for_false_rejects(std::size_t false_rejects, double floor) const {
    const auto fits = [&](const OperatingPoint& point) {
        return point.false_rejects <= false_rejects && point.threshold > floor;
    };
    auto first = std::find_if(points_.begin(), points_.end() - 1, fits);
    // A higher threshold is better if it lets no defect through.
    while (defective_ > 0 && first + 1 != points_.end() && (first + 1)->escapes == first->escapes) ++first;
    return just_below(first);
}

OperatingPoint ThresholdCurve::just_below(std::vector<OperatingPoint>::const_iterator last) const {
    if (last == points_.begin()) return at(std::min(last->threshold, std::floor(last->threshold * 100) / 100));
    const double high = last->threshold;
    const double low = (last - 1)->threshold == 0 && hidden_ < high ? hidden_ : (last - 1)->threshold;
    const double count = std::ceil((low + high) / 2);
    return at(whole_ && count > low && count <= high ? count : short_number_between(low, high));
}

std::vector<OperatingPoint> ThresholdCurve::table() const {
    constexpr int steps = 12;
    const auto most = static_cast<double>(points_.back().escapes);
    std::vector<OperatingPoint> rows{best_for(0)};
    for (int step = 1; step <= steps; ++step) {
        const double escapes = std::max<double>(step, std::round(std::pow(most, 1.0 * step / steps)));
        const OperatingPoint point = best_for(static_cast<std::size_t>(escapes));
        if (point.false_rejects < rows.back().false_rejects) rows.push_back(point);
    }
    return rows;
}

double ThresholdCurve::auroc() const {
    double area = 0;
    for (std::size_t i = 0; i < points_.size(); ++i) {
        const OperatingPoint next = i + 1 < points_.size() ? points_[i + 1] : OperatingPoint{0, defective_, 0};
        area += static_cast<double>(points_[i].false_rejects - next.false_rejects) *
                static_cast<double>(2 * defective_ - points_[i].escapes - next.escapes) / 2;
    }
    return area / static_cast<double>(defective_ * good_);
}

double upper_bound(std::size_t seen, std::size_t trials) {
    if (trials == 0) return std::numeric_limits<double>::quiet_NaN();
    const auto all = static_cast<double>(trials);
    double low = static_cast<double>(seen) / all;
    double high = 1;
    for (int step = 0; step < 50 && low < high; ++step) {
        const double rate = (low + high) / 2;
        double chance = 0;  // of seeing so few at that rate
        for (auto count = static_cast<std::int64_t>(seen); count >= 0; --count) {
            const auto k = static_cast<double>(count);
            const double term = std::exp(std::lgamma(all + 1) - std::lgamma(k + 1) - std::lgamma(all - k + 1) +
                                         k * std::log(rate) + (all - k) * std::log1p(-rate));
            chance += term;
            if (term <= chance * 1e-16) break;  // the terms only fall
        }
        (chance > 0.05 ? low : high) = rate;
    }
    return high;
}

}  // namespace sconce::cli
