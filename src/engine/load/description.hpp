#pragma once

#include "pipeline/pipeline.hpp"

namespace sconce {

/// JSON, for sconce_describe and sconce_inspect.
std::string describe(const Pipeline& pipeline);

}  // namespace sconce
