// How a network's map lies on its input.
#pragma once

#include "task/prober.hpp"

namespace sconce {

/// Whether a segmenter's output `index` has its classes on the last axis. Fails if nothing tells.
bool has_channels_last(const Recipe& recipe, const Prober& prober, std::size_t index);

/// A smaller map comes from strides, and covers the input, or from convolutions without padding, and covers its
/// middle. Sets the margins, unless the recipe gives them. Fails if nothing tells which.
void settle_margins(Recipe& recipe, const Prober& prober, const MapOf& map_of);

}  // namespace sconce
