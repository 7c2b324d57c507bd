// How two runs' answers for one image differ. Classes go by their labels, since a new model may number them anew.
#pragma once

#include "results/results.hpp"

namespace sconce::cli {

struct DiffFlags {
    std::string first, second;
    double tolerance = 0.01, iou = 0.9, distance = 1;
    bool json = false;
};

/// The gravest first.
enum class Change { verdict, missing, error, size, classes, boxes, regions, mask, keypoints, tensor, score };

const char* name_of(Change change);

struct Difference {
    Change change;
    std::string text;
};

struct Comparison {
    std::string name;
    std::vector<Difference> differences;                     ///< Those beyond the tolerances, with the gravest first.
    std::optional<double> score_change, iou, tensor_change;  ///< The worst, even within the tolerances.
};

/// A row is null where its run has none of that name.
Comparison compare(const RunResults& first_run, const Row* first, const RunResults& second_run, const Row* second,
                   const DiffFlags& flags);

}  // namespace sconce::cli
