#pragma once

#include <memory>
#include <mutex>

#include "memory/device.hpp"

namespace sconce {

std::unique_ptr<Stream> make_cuda_stream(Device& device, Priority priority);

/// Held while capturing, and by every call that may synchronise a whole device, which would spoil a capture.
std::mutex& capture_mutex();

}  // namespace sconce
