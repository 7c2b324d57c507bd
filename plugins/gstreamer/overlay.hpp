#pragma once

#include "outcome.hpp"
#include "pixels.hpp"

namespace sconce::gst {

/// A new BGRx buffer with the input's picture, times and metadata, and the outcome drawn on it.
BufferRef draw_overlay(const VideoFormat& format, GstBuffer* input, const FrameOutcome& outcome);

}  // namespace sconce::gst
