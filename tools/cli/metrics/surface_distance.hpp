// How far the edge that was found lies from the true one.
#pragma once

#include "results/masks.hpp"

namespace sconce::cli {

/// An edge is the pixels of a class that have a side on another class or on the image's border. Each pixel of either
/// edge has a distance to the nearest pixel of the other. These are the figures that MONAI makes of them.
struct SurfaceDistance {
    double hausdorff = 0;    ///< The largest.
    double hausdorff95 = 0;  ///< The larger of the two edges' 95th percentiles.
    double mean = 0;         ///< Over both edges: the average symmetric surface distance.
};

/// For each class that both masks have, but for the background. `pixel` is in the unit that is wanted.
std::map<int, SurfaceDistance> surface_distances(const ClassMask& truth, const ClassMask& found, int background,
                                                 PixelSize pixel);

}  // namespace sconce::cli
