// The resizes as tables: for each visible pixel along one axis, which source pixels it reads and how they weigh.
#pragma once

#include <cstdint>
#include <vector>

#include "base/placement.hpp"
#include "recipe/recipe.hpp"

namespace sconce {

/// How a kernel combines what the tables name.
enum class Arithmetic {
    pick,    ///< One tap, no weight.
    linear,  ///< OpenCV's two taps, with 11-bit weights.
    area,    ///< Any number of taps, with float weights.
    pillow,  ///< Any number of taps, with 22-bit weights, one axis at a time.
};

struct Filter {
    int entry_words = 0;              ///< An entry is: the first source pixel, the number of taps, their weights.
    std::vector<std::int32_t> words;  ///< An entry for each pixel from AxisPlacement::begin to end.
    int first = 0, last = 0;          ///< All that it reads lies in [first, last).
};

struct Filters {
    Arithmetic arithmetic = Arithmetic::pick;
    Filter x, y;
    bool vertical_first = false;  ///< For Arithmetic::pillow.
};

/// With `floats` every weight is a float, whatever the arithmetic.
Filters make_filters(const AxisPlacement& x, const AxisPlacement& y, const InputRecipe& input, bool floats);

}  // namespace sconce
