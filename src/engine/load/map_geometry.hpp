// How a network's map lies on its input.
#pragma once

#include "load/trials.hpp"

namespace sconce {

/// Whether a segmenter's output `index` has its classes on the last axis. Fails if nothing tells.
bool has_channels_last(const Recipe& recipe, const Trials& trials, std::size_t index);

/// A smaller map comes from strides, and covers the input, or from convolutions without padding, and covers its
/// middle. Fails if nothing tells which.
Margins measure_margins(const Trials& trials, const MapOf& map_of, bool may_resize);

}  // namespace sconce
