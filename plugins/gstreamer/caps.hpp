// Negotiation. Frames pass unchanged, or with the overlay come out as BGRx of the same size and rate.
#pragma once

#include "owned.hpp"

namespace sconce::gst {

/// All that the element takes.
CapsRef accepted_caps();

/// The answer to a caps query on `pad`, given what the other pad's peer can do. `filter` may be null.
CapsRef possible_caps(GstPad* pad, GstPad* other, GstCaps* filter, bool overlay);

CapsRef overlay_caps(GstCaps* input);

}  // namespace sconce::gst
