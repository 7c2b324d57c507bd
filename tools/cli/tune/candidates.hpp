// The ways in which this machine can run a model.
#pragma once

#include <string>
#include <vector>

#include "console/json.hpp"

namespace sconce::cli {

struct Candidate {
    std::string model;    ///< A path.
    std::string options;  ///< What it adds to the user's.
};

/// The model, and its twins in its folder: STEM.pt, .pt2, .torchscript or .onnx, and STEM.fp16.onnx or STEM.int8.onnx,
/// also with "_" or "-" before the precision.
std::vector<std::string> model_and_twins(const std::string& path);

/// The other ways to run a file that opens by default with that description.
std::vector<Candidate> variants_of(const Candidate& usual, const Json& description, bool may_rewrite);

}  // namespace sconce::cli
