// Mean average precision, as pycocotools or Ultralytics works it out. A figure is NaN where there is nothing to find.
#pragma once

#include <array>
#include <map>

#include "metrics/overlaps.hpp"

namespace sconce::cli {

enum class ApMethod { coco, ultralytics };

/// What one image adds.
struct ImageMatches {
    ImageMatches() = default;
    ImageMatches(const ImageInstances& image, Similarity kind, ApMethod method, const std::vector<double>& sigmas = {});

    /// Any size, small, medium and large.
    static constexpr std::size_t sizes = 4;

    /// For each size, a bit for each of the ten thresholds.
    struct ScoredDetection {
        double score = 0;
        std::array<std::uint16_t, sizes> hits{}, ignored{};
    };

    struct OfClass {
        std::vector<ScoredDetection> detections;  ///< Best first.
        std::array<std::size_t, sizes> wanted{};
        std::size_t left_out = 0;
    };

    std::map<int, OfClass> classes;
};

struct ClassPrecision {
    int id = 0;
    std::size_t truth = 0, found = 0;
    double ap = 0, ap50 = 0, ap75 = 0;
    double recall = 0;  ///< AR: the mean over the thresholds.
};

struct AveragePrecision {
    /// Between equal scores, the earlier image comes first.
    AveragePrecision(const std::vector<const ImageMatches*>& images, ApMethod how);

    ApMethod method;
    std::vector<ClassPrecision> classes;
    double map = 0, map50 = 0, map75 = 0, recall = 0;
    double map_small = 0, map_medium = 0, map_large = 0;

    double lowest_score = 1;
    std::size_t left_out = 0;  ///< Findings beyond the most that COCO takes of a class in an image.
};

}  // namespace sconce::cli
