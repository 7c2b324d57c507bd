#include "metrics/average_precision.hpp"

#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

namespace sconce::cli {
namespace {

constexpr int levels = 10;  // 0.5, 0.55 ... 0.95
constexpr int recalls = 101;

bool has_size(double area, std::size_t size) {
    constexpr std::array<double, ImageMatches::sizes> low{0, 0, 32 * 32, 96 * 96};
    constexpr std::array<double, ImageMatches::sizes> high{1e10, 32 * 32, 96 * 96, 1e10};
    return area >= low[size] && area <= high[size];
}

/// The steps are rounded as numpy.linspace rounds them, which decides the cases that lie on one.
double threshold_at(int level) { return level == levels - 1 ? 0.95 : level * ((0.95 - 0.5) / (levels - 1)) + 0.5; }

bool counts(const Instance& truth, std::size_t size) { return !truth.is_ignored && has_size(truth.area, size); }

/// The free true object that a finding is most like, preferring those that count.
std::optional<std::size_t> best_partner(const std::vector<InstancePair>& pairs, const std::vector<Instance>& truth,
                                        const std::vector<bool>& taken, std::size_t size, double least) {
    std::optional<std::size_t> best;
    for (const bool counting : {true, false}) {
        for (const InstancePair& pair : pairs) {
            if (taken[pair.truth] || counts(truth[pair.truth], size) != counting || pair.similarity < least) continue;
            least = pair.similarity;
            best = pair.truth;
        }
        if (best) break;
    }
    return best;
}

/// The mean of the best precision at each of 101 recalls or above. `precision` is that at each hit, never rising.
double coco_area(const std::vector<double>& precision, double wanted) {
    double area = 0;
    std::size_t hit = 0;
    for (int step = 0; step < recalls; ++step) {
        while (hit < precision.size() && static_cast<double>(hit + 1) / wanted < step * 0.01) ++hit;
        if (hit < precision.size()) area += precision[hit] / recalls;
    }
    return area;
}

/// Trapezoids under straight lines through the curve's points, which end at no precision. So a perfect model has 0.995.
double ultralytics_area(const std::vector<bool>& hits, double wanted) {
    std::vector<double> recall{0};
    std::vector<double> precision{1};
    double found = 0;
    for (const bool hit : hits) {
        found += hit ? 1 : 0;
        precision.push_back(found / static_cast<double>(recall.size()));
        recall.push_back(found / wanted);
    }
    recall.insert(recall.end(), {found / wanted, 1.0});
    precision.insert(precision.end(), {0.0, 0.0});
    for (std::size_t i = precision.size(); i-- > 1;) precision[i - 1] = std::max(precision[i - 1], precision[i]);
    double area = 0;
    for (int step = 0; step < recalls - 1; ++step) {
        const auto next = static_cast<std::size_t>(std::ranges::upper_bound(recall, step * 0.01) - recall.begin());
        const double share = (step * 0.01 - recall[next - 1]) / (recall[next] - recall[next - 1]);
        area += std::lerp(precision[next - 1], precision[next], share) * (step == 0 ? 0.005 : 0.01);
    }
    return area;
}

struct FiguresByIou {
    std::array<double, levels> precision{}, recall{};
};

FiguresByIou figures_of(const ImageMatches::OfClass& all, std::size_t size, ApMethod method) {
    FiguresByIou figures;
    const auto wanted = static_cast<double>(all.wanted[size]);
    if (wanted == 0) {
        figures.precision.fill(std::numeric_limits<double>::quiet_NaN());
        figures.recall = figures.precision;
        return figures;
    }
    for (int level = 0; level < levels; ++level) {
        std::vector<bool> hits;
        std::vector<double> precision;
        for (const ImageMatches::ScoredDetection& detection : all.detections) {
            if ((detection.ignored[size] >> level & 1) != 0) continue;
            hits.push_back((detection.hits[size] >> level & 1) != 0);
            if (hits.back())
                precision.push_back(static_cast<double>(precision.size() + 1) / static_cast<double>(hits.size()));
        }
        for (std::size_t i = precision.size(); i-- > 1;) precision[i - 1] = std::max(precision[i - 1], precision[i]);
        figures.precision[level] =
            method == ApMethod::coco ? coco_area(precision, wanted) : ultralytics_area(hits, wanted);
        figures.recall[level] = static_cast<double>(precision.size()) / wanted;
    }
    return figures;
}

double mean(const std::array<double, levels>& values) {
    return std::accumulate(values.begin(), values.end(), 0.0) / levels;
}

template <class Range, class Figure>
double mean_where_defined(const Range& classes, Figure figure) {
    double sum = 0;
    double count = 0;
    for (const auto& entry : classes) {
        const double value = std::invoke(figure, entry);
        sum += std::isnan(value) ? 0 : value;
        count += std::isnan(value) ? 0 : 1;
    }
    return sum / count;
}

}  // namespace

ImageMatches::ImageMatches(const ImageInstances& image, Similarity kind, ApMethod method,
                           const std::vector<double>& sigmas) {
    for (const Instance& truth : image.truth) {
        for (std::size_t size = 0; size < sizes && truth.id != ignored_class; ++size)
            classes[truth.id].wanted[size] += counts(truth, size) ? 1 : 0;
    }
    const std::size_t most = method == ApMethod::ultralytics ? SIZE_MAX : (kind == Similarity::keypoints ? 20 : 100);
    std::vector<std::vector<InstancePair>> pairs = overlaps(image, kind, sigmas);
    std::vector<std::vector<bool>> taken(sizes * levels, std::vector<bool>(image.truth.size()));
    for (std::size_t i = 0; i < pairs.size(); ++i) {
        const Instance& found = image.found[i];
        OfClass& own = classes[found.id];
        if (own.detections.size() == most) {
            ++own.left_out;
            continue;
        }
        std::erase_if(pairs[i], [&](const InstancePair& pair) {
            return image.truth[pair.truth].id != found.id && image.truth[pair.truth].id != ignored_class;
        });
        if (method == ApMethod::ultralytics) std::ranges::reverse(pairs[i]);  // of equals, it takes the first
        ScoredDetection& detection = own.detections.emplace_back(ScoredDetection{found.score});
        for (std::size_t size = 0; size < sizes; ++size) {
            for (int level = 0; level < levels; ++level) {
                std::vector<bool>& used = taken[size * levels + level];
                const std::optional<std::size_t> best =
                    best_partner(pairs[i], image.truth, used, size, threshold_at(level));
                if (best) used[*best] = !image.truth[*best].is_crowd;
                // One that takes an object that does not count, or that is of another size and takes none, counts
                // neither way.
                const bool is_judged = best ? counts(image.truth[*best], size) : has_size(found.area, size);
                if (best || !is_judged)
                    (is_judged ? detection.hits : detection.ignored)[size] |= static_cast<std::uint16_t>(1 << level);
            }
        }
    }
}

AveragePrecision::AveragePrecision(const std::vector<const ImageMatches*>& images, ApMethod how) : method(how) {
    std::map<int, ImageMatches::OfClass> all;
    for (const ImageMatches* image : images) {
        for (const auto& [id, own] : image->classes) {
            ImageMatches::OfClass& sum = all[id];
            sum.detections.insert(sum.detections.end(), own.detections.begin(), own.detections.end());
            std::ranges::transform(sum.wanted, own.wanted, sum.wanted.begin(), std::plus());
            sum.left_out += own.left_out;
        }
    }
    for (auto& [id, sum] : all) {
        std::ranges::stable_sort(sum.detections, std::greater(), &ImageMatches::ScoredDetection::score);
        const FiguresByIou figures = figures_of(sum, 0, method);
        classes.push_back({id, sum.wanted[0], sum.detections.size() + sum.left_out, mean(figures.precision),
                           figures.precision[0], figures.precision[5], mean(figures.recall)});
        left_out += sum.left_out;
        if (!sum.detections.empty()) lowest_score = std::min(lowest_score, sum.detections.back().score);
    }
    map = mean_where_defined(classes, &ClassPrecision::ap);
    map50 = mean_where_defined(classes, &ClassPrecision::ap50);
    map75 = mean_where_defined(classes, &ClassPrecision::ap75);
    recall = mean_where_defined(classes, &ClassPrecision::recall);
    const auto of_size = [&](std::size_t size) {
        return mean_where_defined(
            all, [&](const auto& entry) { return mean(figures_of(entry.second, size, method).precision); });
    };
    map_small = of_size(1);
    map_medium = of_size(2);
    map_large = of_size(3);
}

}  // namespace sconce::cli
