// What a segmenter's outputs mean, where the recipe does not say.
#pragma once

#include "task/prober.hpp"

namespace sconce {

/// Its logits or ids as [images, channels, height, width].
Tensor class_maps(const Tensors& outputs, const Recipe& recipe, int batch);

void settle_masks(Recipe& recipe, const Prober& prober);
void settle_untried_masks(Recipe& recipe, ScoreKind proven);

/// The end of a message about a map with a sigmoid for each class.
std::string multi_label_advice();

}  // namespace sconce
