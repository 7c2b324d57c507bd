#pragma once

#include "runtime/chain.hpp"
#include "runtime/crops.hpp"

namespace sconce {

/// Lists the items and tensors of every stage's crops in `whole`, each item with its stage and its parent.
void nest(const Chain& chain, std::span<std::vector<Crop>> stages, ResultBlock& whole);

}  // namespace sconce
