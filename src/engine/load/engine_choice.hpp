// The options engine and precision, held against what a model and its back end can do.
#pragma once

#include "execute/probe.hpp"
#include "pipeline/pipeline.hpp"

namespace sconce {

/// Sets the precision in force from the option and the file. Fails if they contradict each other.
void settle_precision(LoadedModel& model);

/// Moves a model on its device from FP32 to TF32, if the option `asked` allows that. Fails if it demands that in vain.
void settle_tf32(LoadedModel& model, Precision asked);

/// With engine=tensorrt, replaces the network by one that is compiled for the inputs that the trials have found.
/// `plain` are the outputs of the network before it, for the probe image.
void compile_engine(LoadedModel& model, const NetworkBuilder& builder, Stream& stream, const Values& plain);

/// Warns of operators that run on a slower engine, and fails if no model runs on the engine that the options name.
void check_engines(Pipeline& pipeline);

/// "fp32", "tf32", "fp16" or "int8".
std::string_view precision_name(const LoadedModel& model);

}  // namespace sconce
