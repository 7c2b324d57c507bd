// Masks and heat maps as see-through pictures, which a page lays over an image. Each is empty if it would be clear.
#pragma once

#include <array>

#include "raster.hpp"
#include "truth.hpp"

namespace sconce::cli::review {

using Colour = std::array<std::uint8_t, 3>;

/// Those of the library's own overlays.
Colour box_colour(int id);
Colour region_colour(int id);
std::string css_colour(const Colour& colour);

Raster result_layer(const Run& run, const Row& row);

/// The edge of each true defect.
Raster truth_layer(const Run& run, const Truth& truth, std::size_t row);

}  // namespace sconce::cli::review
