// Whether a defective part was rejected for its defect, or for something that the model found elsewhere.
#pragma once

#include <functional>
#include <limits>

#include "labels/truth.hpp"
#include "results/masks.hpp"

namespace sconce::cli {

/// The defaults are for a truth or a result that has no places, where nothing speaks against the model.
struct DefectHit {
    /// The part's score if only what lies at a defect counts. Minus infinity if nothing does.
    double score = std::numeric_limits<double>::infinity();
    bool has_finding = true;  ///< A box or a region lies at a defect.
    bool verdict_is_for_defect = true;
};

/// Whether a box touches a true defect of the image.
using Touches = std::function<bool(const Bounds&)>;

/// `found` is the judged stage's mask, or is empty.
DefectHit locate(const RunResults& run, const Scoring& scoring, const Row& row, const ClassMask& found,
                 const Touches& touches);

}  // namespace sconce::cli
