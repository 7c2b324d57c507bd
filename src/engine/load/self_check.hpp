#pragma once

#include "pipeline/pipeline.hpp"

namespace sconce {

/// Notes the model's golden sample in `model`, if it has one.
void read_golden_sample(const ModelFile& model_file, LoadedModel& model);

/// Takes that golden sample through preprocessing, the network and the task, and notes the outcome in
/// `model`. Fails at the first of them that leaves Python's values.
void check_golden_sample(LoadedModel& model, Stream& stream);

/// The same for a model that is open, or each stage of a pipeline that has one. It also fails if there is nothing to
/// check.
void check_again(const Pipeline& pipeline, Stream& stream);

}  // namespace sconce
