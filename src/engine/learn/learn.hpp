// Learns an anomaly model from a folder of good parts.
#pragma once

#include "protocol/learn_message.hpp"

namespace sconce {

/// It works on a thread of its own, as a lane does, and returns when that has ended.
message::Learned learn_model(const message::Learn& request);

}  // namespace sconce
