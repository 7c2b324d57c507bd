// Masks as class ids, and the masks and heat maps that a run wrote.
#pragma once

#include "confusion.hpp"
#include "results.hpp"

namespace sconce::cli::review {

struct Mask {
    int width = 0, height = 0;
    std::vector<std::uint16_t> ids;
};

/// The id of a true pixel that is not judged.
constexpr std::uint16_t ignored_pixel = UINT16_MAX;

/// Refuses a mask that has another size than a row that ran.
void check_size(const Mask& mask, const fs::path& file, const Row& row);

/// `relative` is a path under the run's folder, from `row`.
Mask read_result_mask(const Run& run, const Row& row, const std::string& relative);
std::vector<double> read_heat_map(const Run& run, const Row& row);

/// How many pixels have each pair of ids. The masks have one size.
Counts count_pairs(const Mask& first, const Mask& second);

}  // namespace sconce::cli::review
