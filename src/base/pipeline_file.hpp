// What the front library and the engine must agree on about a pipeline's file.
#pragma once

#include "base/text.hpp"

namespace sconce {

constexpr std::size_t max_stages = 32;

/// Whether a file that is opened as a model is a pipeline.
inline bool names_a_pipeline(std::string_view file) { return lower_case(file).ends_with(".json"); }

}  // namespace sconce
