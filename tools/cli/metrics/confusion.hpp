// A confusion matrix of images or of pixels, and the figures that follow from it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "results/masks.hpp"

namespace sconce::cli {

/// What was found in an input that did not run. It is never right.
constexpr int no_answer = -1;

/// NaN where a figure would divide by zero.
struct ClassFigures {
    int id = 0;
    std::uint64_t truth = 0;
    double precision = 0, recall = 0, iou = 0;
    double dice = 0;  ///< Also called F1.
};

struct Confusion {
    /// The means leave out `background`.
    explicit Confusion(const PairCounts& counts, std::optional<int> background = std::nullopt);

    std::vector<ClassFigures> classes;  ///< Those that are true or found at least once.

    /// A row for each of `classes` as the truth, with a column for each and a last one for no answer.
    std::vector<std::vector<std::uint64_t>> matrix;
    double accuracy = 0, mean_iou = 0, mean_dice = 0;
};

}  // namespace sconce::cli
