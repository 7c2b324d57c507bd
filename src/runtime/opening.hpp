// From a model's bytes to lanes that are warm.
#pragma once

#include "base/messages.hpp"
#include "runtime/lane.hpp"

namespace sconce {

/// Loads the model, finds its recipe and device, builds the network and checks it, all into `program`.
/// Returns the stream that it worked on, for the first lane.
std::unique_ptr<Stream> prepare_program(const message::Open& open, Program& program);

/// Captures the lane's graphs and takes a frame through it. Lanes do this one after another.
void warm_up(Lane& lane, Program& program);

}  // namespace sconce
