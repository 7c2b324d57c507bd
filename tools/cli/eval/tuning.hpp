#pragma once

#include "eval/evaluation.hpp"

namespace sconce::cli {

/// Fills in the curve, the table and the chosen point, or else notes why there are none.
void choose_threshold(Evaluation& evaluation, const EvalFlags& flags);

}  // namespace sconce::cli
