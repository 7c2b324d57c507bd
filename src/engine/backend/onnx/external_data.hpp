#pragma once

#include <map>
#include <string>

#include "backend/backend.hpp"
#include "onnx/model.hpp"

namespace sconce::onnx {

/// The contents of files, by the names that the model gives them.
using ExternalData = std::map<std::string, std::string>;

/// Reads the files that hold the model's weights. Fails for one that is missing, too short, or outside its folder.
/// They are read once and not mapped, so what was hashed is what runs, whatever happens to the files later.
ExternalData read_external_data(const Model& model, const ModelSource& source);

}  // namespace sconce::onnx
