// An image that is larger than the network's input, at full resolution.
#pragma once

#include "runtime/arena.hpp"
#include "runtime/runner.hpp"

namespace sconce {

/// Runs the shot's region of interest. Only its canvas is read from its placement. Without `with_mask` there is no
/// mask or heat map, and host memory does not grow with the image's height. Calls for one request may share `scratch`.
Outcome run_tiles(Runner& runner, const Shot& shot, bool with_mask, bool profile, Arena* scratch = nullptr);

/// Runs the tiles that the web's new rows have completed. Items are in the web's own rows.
Outcome run_strip(Runner& runner, const Shot& shot, const WebBlock& web);

}  // namespace sconce
