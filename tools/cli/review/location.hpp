// Whether a defective part was rejected for its defect, or for something that the model found elsewhere.
#pragma once

#include <functional>
#include <limits>

#include "masks.hpp"
#include "truth.hpp"

namespace sconce::cli::review {

/// The defaults are for a truth or a result that has no places, where nothing speaks against the model.
struct Location {
    /// The part's score if only what lies at a defect counts. Minus infinity if nothing does.
    double score = std::numeric_limits<double>::infinity();
    bool has_finding = true;  ///< A box or a region lies at a defect.
    bool verdict_is_for_defect = true;
};

/// Whether a box touches a true defect of the image.
using Touches = std::function<bool(const Box&)>;

/// `found` is the judged stage's mask, or is empty.
Location locate(const Run& run, const Scoring& scoring, const Row& row, const Mask& found, const Touches& touches);

}  // namespace sconce::cli::review
