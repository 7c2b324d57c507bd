#include "metrics/overlaps.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "results/box_index.hpp"

namespace sconce::cli {
namespace {

double prob_iou(const RotatedBox& one, const RotatedBox& other) {
    constexpr double tiny = 1e-7;
    const auto covariance = [](const RotatedBox& box) {
        const double cosine = std::cos(box.angle * std::numbers::pi / 180);
        const double sine = std::sin(box.angle * std::numbers::pi / 180);
        const double along = box.length * box.length / 12;
        const double across = box.breadth * box.breadth / 12;
        return std::array{along * cosine * cosine + across * sine * sine,
                          along * sine * sine + across * cosine * cosine, (along - across) * cosine * sine};
    };
    const auto first = covariance(one);
    const auto second = covariance(other);
    const double xx = first[0] + second[0];
    const double yy = first[1] + second[1];
    const double xy = first[2] + second[2];
    const double dx = one.center_x - other.center_x;
    const double dy = one.center_y - other.center_y;
    const double determinant = xx * yy - xy * xy;
    const double roots = one.length * one.breadth * other.length * other.breadth / 144;
    const double bhattacharyya = (xx * dy * dy + yy * dx * dx - 2 * xy * dx * dy) / (4 * (determinant + tiny)) +
                                 std::log(determinant / (4 * roots + tiny) + tiny) / 2;
    return 1 - std::sqrt(1 - std::exp(-std::clamp(bhattacharyya, tiny, 100.0)) + tiny);
}

double keypoint_similarity(const Instance& found, const Instance& truth, const std::vector<double>& sigmas) {
    const bool has_any = std::ranges::any_of(truth.keypoints, [](const NamedPoint& point) { return point.score > 0; });
    // Where no point is labelled, anything within a box's size of the box is right.
    const auto beyond = [](double at, double start, double size) {
        return std::max({0.0, start - size - at, at - start - 2 * size});
    };
    double sum = 0;
    double count = 0;
    for (std::size_t i = 0; i < found.keypoints.size(); ++i) {
        const NamedPoint& point = found.keypoints[i];
        if (has_any && truth.keypoints[i].score <= 0) continue;
        const double dx = has_any ? point.x - truth.keypoints[i].x : beyond(point.x, truth.box.x, truth.box.width);
        const double dy = has_any ? point.y - truth.keypoints[i].y : beyond(point.y, truth.box.y, truth.box.height);
        sum += std::exp(-(dx * dx + dy * dy) /
                        (8 * sigmas[i] * sigmas[i] * (truth.area + std::numeric_limits<double>::epsilon())));
        ++count;
    }
    return count > 0 && (has_any || truth.is_ignored) ? sum / count : 0;
}

Bounds extent_of(const Instance& instance, Similarity kind) {
    if (kind == Similarity::box) return instance.box;
    return kind == Similarity::mask ? instance.mask.bounds() : bounds_of(corners_of(instance.rotated));
}

double size_of(const Instance& instance, Similarity kind) {
    if (kind == Similarity::box) return instance.box.area();
    return kind == Similarity::mask ? instance.mask.area() : instance.rotated.length * instance.rotated.breadth;
}

double common_area(const Instance& a, const Instance& b, Similarity kind) {
    if (kind == Similarity::box) return shared_area(a.box, b.box);
    return kind == Similarity::mask ? shared_area(a.mask, b.mask) : shared_area(a.rotated, b.rotated);
}

}  // namespace

std::vector<std::vector<InstancePair>> overlaps(const ImageInstances& image, Similarity kind,
                                                const std::vector<double>& sigmas) {
    std::vector<std::vector<InstancePair>> all(image.found.size());
    if (kind == Similarity::keypoints) {
        for (std::size_t i = 0; i < all.size(); ++i) {
            for (std::size_t j = 0; j < image.truth.size(); ++j) {
                // No threshold is lower.
                if (const double oks = keypoint_similarity(image.found[i], image.truth[j], sigmas); oks >= 0.5)
                    all[i].push_back({j, oks, 0});
            }
        }
        return all;
    }

    std::vector<Bounds> extents;
    std::vector<double> sizes;
    for (const Instance& truth : image.truth) {
        extents.push_back(extent_of(truth, kind));
        sizes.push_back(size_of(truth, kind));
    }
    const BoxIndex index(extents);
    for (std::size_t i = 0; i < all.size(); ++i) {
        const Instance& found = image.found[i];
        const double size = size_of(found, kind);
        for (const std::size_t j : index.overlapping(extent_of(found, kind))) {
            const Instance& truth = image.truth[j];
            const double shared = common_area(found, truth, kind);
            if (shared <= 0) continue;
            const double share = shared / (truth.is_crowd ? size : size + sizes[j] - shared);
            all[i].push_back(
                {j, kind == Similarity::prob_iou && !truth.is_crowd ? prob_iou(found.rotated, truth.rotated) : share,
                 shared / sizes[j]});
        }
    }
    return all;
}

std::vector<double> default_sigmas(std::size_t count) {
    std::vector<double> sigmas(count, 1 / static_cast<double>(count));
    if (count != 17) return sigmas;
    return {0.026, 0.025, 0.025, 0.035, 0.035, 0.079, 0.079, 0.072, 0.072,
            0.062, 0.062, 0.107, 0.107, 0.087, 0.087, 0.089, 0.089};
}

}  // namespace sconce::cli
