// The files that a row points to: masks, overlays and tensors.
#pragma once

#include <sconce/sconce.hpp>

#include "console/json.hpp"
#include "run/run.hpp"

namespace sconce::cli {

/// Writes the result's files under `flags.out`, named after the row, and adds their paths to it. `frame` is needed
/// only for overlays. `description` is the model's.
void write_outputs(Json& row, const Result& result, const sconce_frame* frame, const Json& description,
                   const RunFlags& flags);

}  // namespace sconce::cli
