// The masks that people drew, as the model's class ids.
#pragma once

#include "files/paths.hpp"
#include "labels/truth.hpp"
#include "results/masks.hpp"

namespace sconce::cli {

/// The classes of masks that only tell a defect from the rest.
JudgedModel defect_or_not();

/// Looks at all the masks together, and settles what the values of each stand for.
void read_masks(const RunResults& run, const TruthFlags& flags, Truth& truth);

/// Refuses values that were taken in the order of the classes, if the model's answers point to another order.
void check_order_of_values(const Truth& truth, const PairCounts& pixels);

/// For a row that has a mask file. Where the row ran, the mask has its size.
ClassMask read_true_mask(const RunResults& run, const Truth& truth, std::size_t row);

/// For each pixel, whether it is judged.
std::vector<bool> read_valid_area(const fs::path& file, const Row& row);

}  // namespace sconce::cli
