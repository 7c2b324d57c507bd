#include "execute/reference_image.hpp"

#include "base/error.hpp"
#include "preprocess/fit.hpp"

namespace sconce {

Frame FixedReference::part_for(const Frame& image) const {
    if (origin.empty()) {
        fail(SCONCE_ERROR_FRAME,
             "the network compares each frame with a reference image, and there is none. Give the option "
             "reference=FILE, or a reference with each frame");
    }
    if (image.width != frame.width || image.height != frame.height) {
        fail(SCONCE_ERROR_FRAME, "the frame is ", image.width, " x ", image.height, ", but its reference, ", origin,
             ", is ", frame.width, " x ", frame.height, ". The two must show the same area at the same size");
    }
    Frame part = cut_out(frame, image.roi);
    // A file does not say how many bits the camera gave, but a frame of that camera does.
    if (part.significant_bits == SCONCE_BITS_UNKNOWN && image.format->depth > 8 && !image.format->is_float()) {
        part.significant_bits =
            image.format->depth < 16 ? static_cast<std::uint32_t>(image.format->depth) : image.significant_bits;
    }
    return part;
}

}  // namespace sconce
