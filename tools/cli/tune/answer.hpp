// One image's result, kept small, and how far another engine's is from it.
#pragma once

#include <map>
#include <optional>
#include <sconce/sconce.hpp>
#include <tuple>

namespace sconce::cli {

struct Answer {
    explicit Answer(const Result& result);

    /// Consecutive pixels of one class.
    struct ClassRun {
        std::uint64_t end;
        std::uint16_t id;
    };

    struct LabelledItem {
        sconce_item item;  ///< Its pointers are not valid.
        std::string label;
    };

    std::optional<bool> passed;
    std::vector<LabelledItem> classes, boxes, regions;
    std::optional<double> anomaly_score;
    std::vector<ClassRun> mask;
    std::vector<float> tensors;  ///< A sample of each, one after the other.
};

struct Deviation {
    bool verdict = false;
    bool findings = false;  ///< A class, box or region is lost, new or elsewhere.
    double score = 0;       ///< The largest change of a score, or of a tensor as a share of its largest value.
    double mask = 0;        ///< The share of pixels that changed their class.

    bool exceeds(double tolerance) const { return verdict || findings || score > tolerance || mask > tolerance; }
};

/// Classes whose scores are within `tolerance` may swap places.
Deviation compare(const Answer& expected, const Answer& found, double tolerance);

}  // namespace sconce::cli
