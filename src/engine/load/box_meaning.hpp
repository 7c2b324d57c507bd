// What a detector's outputs mean, where the recipe does not say.
#pragma once

#include "load/trials.hpp"

namespace sconce {

/// Fills in the layout, the outputs' names, the activation and the boxes' units. Fails if the values contradict them.
void settle_boxes(LoadedModel& model, const Trials& trials);

/// Whether it is [1, rows, 4], with values between 0 and 1.
bool holds_shares(const Trials& trials, const Tensor& output);

/// Whether a table of [1, rows, columns] has a row for each of YOLOX's cells, and starts with offsets from them.
bool holds_offsets(const Trials& trials, const Tensor& table);

}  // namespace sconce
