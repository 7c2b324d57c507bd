// Whether a classifier's scores or a segmenter's maps are logits, probabilities or class ids.
#pragma once

#include "load/trials.hpp"

namespace sconce {

/// `exclusive` probabilities add up to 1, and `independent` ones need not. What is `open` may be anything.
/// A segmenter's `narrow_logits` never leave -1 to 1. They give the right mask, but no high score.
enum class ScoreKind { logits, narrow_logits, exclusive, independent, ids, open };

/// What the graph proves.
ScoreKind kind_of(Source source);

/// What the graph proves, or else what trials show. Fails with the line to add if neither is certain and the recipe
/// does not say. It is `open` if the trials gave no values to go by.
ScoreKind find_kind(const LoadedModel& model, const Trials& trials, const MapOf& scores_of);

}  // namespace sconce
