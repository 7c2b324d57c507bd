// Which of a pipeline's models is held against the truth.
#pragma once

#include "results/results.hpp"

namespace sconce::cli {

/// The form in which the truth shows a defect.
enum class Geometry { any, masks, boxes };

/// Makes `run.judged` the stage of that name. Without a name it takes the stage that finds the defects in the form that
/// the truth has them, if only one can be meant.
void choose_stage(RunResults& run, const std::string& name, Geometry geometry);

}  // namespace sconce::cli
