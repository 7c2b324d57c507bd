// The good image that a network compares each frame with.
#pragma once

#include <memory>
#include <string>

#include "base/frame.hpp"
#include "memory/scratch.hpp"

namespace sconce {

/// One for all frames of a model.
struct FixedReference {
    std::string origin, file;  ///< Where it came from, and its bytes. Both are empty if the model has none.
    Frame frame;
    bool on_device = false;
    std::shared_ptr<void> pixels;
    Scratch device_pixels;

    /// The part that matches `image`'s region of interest. Fails unless the two have one size.
    Frame part_for(const Frame& image) const;
};

}  // namespace sconce
