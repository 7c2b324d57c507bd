#pragma once

#include "session/model_version.hpp"

namespace sconce {

/// The model's description, with a "problem" if it does not open or its rules do not suit it.
std::string inspect_model(const StagedModel& source, const Options& options);

}  // namespace sconce
