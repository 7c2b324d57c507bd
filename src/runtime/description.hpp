#pragma once

#include "runtime/chain.hpp"

namespace sconce {

/// JSON, for sconce_describe and sconce_inspect.
std::string describe(const Chain& chain);

}  // namespace sconce
