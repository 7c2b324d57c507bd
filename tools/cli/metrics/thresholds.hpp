// Escapes and false rejects against the threshold. A part is rejected when its score is at least the threshold.
#pragma once

#include <cstddef>
#include <vector>

namespace sconce::cli {

struct ScoredPart {
    double score;  ///< Infinite for one that did not run, so that no threshold passes it.
    bool defective;
};

struct OperatingPoint {
    double threshold = 0;
    std::size_t escapes = 0, false_rejects = 0;
    std::size_t rejected_elsewhere = 0;  ///< Defective parts that are rejected, but not for their defect.
};

class ThresholdCurve {
public:
    /// At least one part has a finite score. With `whole`, scores are counts and thresholds are too. Scores between
    /// 0 and `hidden` are not reported, so no threshold is suggested there.
    ThresholdCurve(std::vector<ScoredPart> parts, bool whole, double hidden);

    /// One for each distinct score, rising, and one just above them all.
    const std::vector<OperatingPoint>& points() const { return points_; }

    OperatingPoint at(double threshold) const;

    /// The fewest false rejects for at most that many escapes. Its threshold is a short number that lies well between
    /// two scores, so that neither part is on the edge.
    OperatingPoint best_for(std::size_t escapes) const;

    /// The fewest escapes for at most that many false rejects, with a threshold above `floor`.
    OperatingPoint best_for_false_rejects(std::size_t false_rejects, double floor) const;

    /// About a dozen of those, with finer steps among few escapes.
    std::vector<OperatingPoint> table() const;

    /// The area under the ROC curve. NaN without both kinds of part.
    double auroc() const;

private:
    OperatingPoint just_below(std::vector<OperatingPoint>::const_iterator last) const;

    std::vector<OperatingPoint> points_;
    std::size_t defective_ = 0, good_ = 0;
    bool whole_;
    double hidden_;
};

/// The highest true rate that `seen` in `trials` leaves likely: Clopper and Pearson's one-sided 95% bound.
double upper_bound(std::size_t seen, std::size_t trials);

}  // namespace sconce::cli
