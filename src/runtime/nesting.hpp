#pragma once

#include "runtime/chain.hpp"
#include "runtime/crops.hpp"

namespace sconce {

/// Lists every stage's crops in `whole`, with their items, tensors and omissions. Each item gets its stage and parent.
void nest(const Chain& chain, std::span<std::vector<Crop>> stages, ResultBlock& whole);

}  // namespace sconce
