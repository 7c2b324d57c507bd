#pragma once

#include "pipeline/crops.hpp"
#include "pipeline/pipeline.hpp"

namespace sconce {

/// Lists every stage's crops in `whole`, with their items, tensors and omissions. Each item gets its stage and parent.
void nest(const Pipeline& pipeline, std::span<std::vector<Crop>> stages, ResultBlock& whole);

}  // namespace sconce
