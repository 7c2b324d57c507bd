// The files that a row points to: masks, overlays and tensors.
#pragma once

#include <sconce/sconce.hpp>

#include "../commands.hpp"
#include "../console.hpp"

namespace sconce::cli {

/// Writes the result's files under `flags.out`, named after the row, and adds their paths to it. `frame` is needed
/// only for overlays. `description` is the model's.
void write_outputs(Json& row, const Result& result, const sconce_frame* frame, const Json& description,
                   const RunFlags& flags);

/// The paths in a row, less any that Sconce would not have written: a row that was edited must not lead elsewhere.
std::vector<std::filesystem::path> outputs_of(const Json& row);

}  // namespace sconce::cli
