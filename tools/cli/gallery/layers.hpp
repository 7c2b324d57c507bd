// Masks and heat maps as see-through pictures, which a page lays over an image. Each is empty if it would be clear.
#pragma once

#include "base/palette.hpp"
#include "gallery/raster.hpp"
#include "results/masks.hpp"

namespace sconce::cli {

std::string css_colour(const Rgb& colour);

Raster result_layer(const RunResults& run, const Row& row);

/// The edge of each true defect.
Raster edge_layer(const ClassMask& mask, int background);

}  // namespace sconce::cli
