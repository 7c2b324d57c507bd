// Masks as class ids: those that a run wrote, and those that people drew.
#pragma once

#include "confusion.hpp"
#include "truth.hpp"

namespace sconce::cli::review {

struct Mask {
    int width = 0, height = 0;
    std::vector<std::uint16_t> ids;
};

/// The id of a true pixel that is not judged.
constexpr std::uint16_t ignored_pixel = UINT16_MAX;

/// `relative` is a path under the run's folder, from `row`.
Mask read_result_mask(const Run& run, const Row& row, const std::string& relative);

/// For a row that has a mask file. Where the row ran, the mask has its size.
Mask read_true_mask(const Run& run, const Truth& truth, std::size_t row);

/// How many pixels have each pair of ids. The masks have one size.
Counts count_pairs(const Mask& first, const Mask& second);

}  // namespace sconce::cli::review
