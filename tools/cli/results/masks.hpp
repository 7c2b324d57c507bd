// Masks as class ids, and the masks and heat maps that a run wrote.
#pragma once

#include <map>

#include "files/paths.hpp"
#include "results/results.hpp"

namespace sconce::cli {

struct ClassMask {
    int width = 0, height = 0;
    std::vector<std::uint16_t> ids;

    static ClassMask filled(int width, int height, int id) {
        return {width, height, std::vector(static_cast<std::size_t>(width) * height, static_cast<std::uint16_t>(id))};
    }

    void paint(const PixelRuns& runs, int id);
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

/// The class and the pixels of each region. Pixels that meet at a corner are connected, as they are for the library.
std::vector<std::pair<int, PixelRuns>> connected_regions(const ClassMask& mask, int background);

/// Its pixels that are not 0.
PixelRuns runs_of(const ClassMask& mask);

}  // namespace sconce::cli
