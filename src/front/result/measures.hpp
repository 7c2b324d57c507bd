// The size and place of a region or a box, in any unit.
#pragma once

#include <array>
#include <nlohmann/json_fwd.hpp>

#include "base/pixel_size.hpp"
#include "protocol/result_block.hpp"

namespace sconce {

/// As a pixel's size, it gives measures in pixels.
constexpr PixelSize in_pixels{1, 1};

/// Pixels need not be square, so each measure is taken after scaling by `pixel`, and has its unit.
sconce_measures measures_of(const Item& item, PixelSize pixel);

/// Only the bounds, the area and the centroid, which take no time.
sconce_measures quick_measures_of(const Item& item, PixelSize pixel);

/// The smallest rotated box around it, from the frame's top left.
RotatedBox box_around(const Item& item, PixelSize pixel);

/// Of a box that has `rotated`, in the frame's pixels.
std::array<Vertex, 4> corners_of(const Item& box);

/// Adds a region's "perimeter" to its JSON, and "mm" to that of a region or a box if `pixel` is known.
void add_measures(nlohmann::ordered_json& entry, const Item& item, PixelSize pixel);

}  // namespace sconce
