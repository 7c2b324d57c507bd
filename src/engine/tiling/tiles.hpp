// An image that is larger than the network's input, at full resolution.
#pragma once

#include <chrono>

#include "execute/arena.hpp"
#include "execute/runner.hpp"

namespace sconce {

/// Runs the view's region of interest. Only its canvas is read from its placement. Without `with_mask` there is no
/// mask or heat map, and host memory does not grow with the image's height. Calls for one request may share `scratch`.
Outcome run_tiles(Runner& runner, const InputView& view, bool with_mask, bool profile, Arena* scratch = nullptr);

/// Runs the tiles that the web's new rows have completed. Items are in the web's own rows.
Outcome run_strip(Runner& runner, const InputView& view, const WebBlock& web);

/// For a frame of many runs: cutting and joining are the time since `start` that no run has counted.
void charge_rest_to_postprocess(Timings& time, std::chrono::steady_clock::time_point start);

}  // namespace sconce
