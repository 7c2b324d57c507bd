// Holding a task's result against the answer in a golden sample.
#pragma once

#include "execute/probe.hpp"
#include "recipe/golden.hpp"

namespace sconce {

/// `recipe`, without the thresholds and limits that are a user's to tune, and that would hide Python's items.
Recipe recipe_to_compare(Recipe recipe, const Golden& golden);

/// Empty if they agree, and otherwise by how much they do not. `rough` allows for FP16.
std::string answer_difference(const Golden& golden, const ResultBlock& result, const OwnMemory& memory, bool rough);

}  // namespace sconce
