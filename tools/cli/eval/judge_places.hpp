#pragma once

#include "eval/evaluation.hpp"

namespace sconce::cli {

/// For a truth that says where things are. Fills in what is known of every image, and the figures for pixels and
/// objects.
void judge_places(Evaluation& evaluation, const EvalFlags& flags);

}  // namespace sconce::cli
