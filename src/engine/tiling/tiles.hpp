// An image that is larger than the network's input, at full resolution.
#pragma once

#include "execute/arena.hpp"
#include "execute/runner.hpp"

namespace sconce {

/// Runs the view's region of interest. Only its canvas is read from its placement. Without `with_mask` there is no
/// mask or heat map, and host memory does not grow with the image's height. Calls for one request may share `scratch`.
Outcome run_tiles(Runner& runner, const InputView& view, bool with_mask, bool profile, Arena* scratch = nullptr);

/// Runs the tiles that the web's new rows have completed. Items are in the web's own rows.
Outcome run_strip(Runner& runner, const InputView& view, const WebBlock& web);

}  // namespace sconce
