// Whether a classifier's scores or a segmenter's maps are logits, probabilities or class ids.
#pragma once

#include "task/prober.hpp"

namespace sconce {

/// What the graph proves, or else what trials show. Fails with the line to add if neither is certain and the recipe
/// does not say. It is `open` if the trials gave no values to go by.
ScoreKind find_kind(const Recipe& recipe, const Prober& prober, const MapOf& scores_of);

/// Sets the activation that values of that kind need. Unless the kind `is_proven`, each frame must confirm it.
void settle_activation(Recipe& recipe, ScoreKind kind, bool is_proven, const Tensor& tensor);

}  // namespace sconce
