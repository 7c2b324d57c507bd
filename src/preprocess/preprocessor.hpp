#pragma once

#include "base/frame.hpp"
#include "base/placement.hpp"
#include "base/tensor.hpp"
#include "memory/scratch.hpp"
#include "preprocess/filters.hpp"

namespace sconce {

/// Turns frames into input tensors on one stream. It keeps the last geometry's tables, which a camera never changes.
class Preprocessor {
public:
    Preprocessor(const InputRecipe& input, Stream& stream) : input_(input), stream_(stream) {}

    /// `frame`'s pixels are on the device. `image` is one float or half image of shape [1, C, H, W], in any layout.
    void run(const Frame& frame, const Placement& placement, const Tensor& image);

private:
    void load_tables(const Placement& placement);

    InputRecipe input_;
    Stream& stream_;

    AxisPlacement loaded_x_, loaded_y_;
    Filters filters_;
    const std::int32_t* words_ = nullptr;
    Scratch tables_, between_passes_;
};

}  // namespace sconce
