// Many inputs under way at once, and their rows in the inputs' order.
#pragma once

#include <functional>

#include "console/json.hpp"
#include "inputs/feed.hpp"
#include "run/inspector.hpp"

namespace sconce::cli {

/// Each of `jobs` threads takes one input after another all the way, so reading, decoding, inference and writing
/// overlap. The calling thread gets each row, and `tick` at least ten times a second.
///
/// Returns when the feed ends or an interrupt comes. After an error, it throws once the rows before it are given.
void run_in_parallel(Feed& feed, Inspector& inspector, std::size_t jobs, const std::function<void(Json&)>& take_row,
                     const std::function<void()>& tick);

}  // namespace sconce::cli
