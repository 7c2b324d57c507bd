#pragma once

#include <string>

#include "onnx/model.hpp"

namespace sconce::onnx {

/// The entry of the model's metadata that stands for that extra file of a TorchScript archive. A name that ends in
/// .json or .txt holds its text, and any other holds base64. Fails if it is larger than `limit`.
///
/// Ultralytics spreads over many entries what it writes to one config.txt for TorchScript. That name gives them as one.
std::optional<std::string> read_attachment(const Model& model, const std::string& key, std::uint64_t limit,
                                           const std::string& name);

}  // namespace sconce::onnx
