// Which of a pipeline's models is held against the truth.
#pragma once

#include "truth.hpp"

namespace sconce::cli::review {

/// Makes `run.judged` the stage of that name. Without a name it takes the stage that finds the defects in the form that
/// the truth has them, if only one can be meant.
void choose_stage(Run& run, const std::string& name, Truth::Kind kind);

}  // namespace sconce::cli::review
