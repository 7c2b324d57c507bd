// Masks as class ids, and the masks and heat maps that a run wrote.
#pragma once

#include <map>

#include "files/paths.hpp"
#include "results/results.hpp"

namespace sconce::cli {

struct ClassMask {
    int width = 0, height = 0;
    std::vector<std::uint16_t> ids;
};

/// The id of a true pixel that is not judged.
constexpr std::uint16_t ignored_pixel = UINT16_MAX;

/// Refuses a mask that has another size than a row that ran.
void check_size(const ClassMask& mask, const fs::path& file, const Row& row);

/// `relative` is a path under the run's folder, from `row`.
ClassMask read_result_mask(const RunResults& run, const Row& row, const std::string& relative);
std::vector<double> read_heat_map(const RunResults& run, const Row& row);

/// By the first id and the second.
using PairCounts = std::map<std::pair<int, int>, std::uint64_t>;

/// How many pixels have each pair of ids. The masks have one size.
PairCounts count_pairs(const ClassMask& first, const ClassMask& second);

}  // namespace sconce::cli
