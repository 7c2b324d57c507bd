#pragma once

#include "backend/backend.hpp"
#include "onnx/model.hpp"

namespace sconce::onnx {

/// What the graph alone shows. Fails for a model that was saved in training mode, or whose inputs or outputs are not
/// tensors of numbers.
NetworkFacts read_facts(const Model& model, const std::string& name);

/// Whether it is quantised in a way that TensorRT does not take, which is with unsigned bytes.
bool has_unsigned_quantisation(const Model& model);

}  // namespace sconce::onnx
