#pragma once

#include "base/frame.hpp"
#include "base/placement.hpp"
#include "base/tensor.hpp"
#include "memory/scratch.hpp"
#include "preprocess/filters.hpp"
#include "preprocess/kernels.hpp"
#include "preprocess/upload.hpp"

namespace sconce {

/// Turns frames into input tensors on one stream. It keeps the last geometry's tables, which a camera never changes.
class Preprocessor {
public:
    Preprocessor(const InputRecipe& input, Stream& stream) : input_(input), stream_(stream) {}

    /// `frame`'s pixels are on the device. `image` is one float or half image of shape [1, C, H, W], in any layout.
    /// If the recipe takes a reference, the frame has one.
    void run(const Frame& frame, const Placement& placement, const Tensor& image);

    /// Fails if a frame since the last call had levels beyond its bits, or floats that are not finite. It may wait for
    /// the stream.
    void check_depth();

    /// After an error, so that one request's frames are not held against the next.
    void forget_frames() { watching_ = false; }

private:
    /// Flags that kernels set on the device.
    struct Flaws {
        std::uint32_t too_deep, non_finite;
    };

    void fill(const Frame& frame, const Placement& placement, const Tensor& image);
    void load_tables(const Placement& placement, bool floats);
    Flaws* watch();
    Scaled scale(const Camera& camera, int bits, const Frame& frame);
    void resize_floats(const Scaled& source, const Placement& placement, const Target& target);

    template <class Source>
    void resize_bytes(const Source& source, const Placement& placement, const Target& target);

    InputRecipe input_;
    Stream& stream_;

    AxisPlacement loaded_x_, loaded_y_;
    bool loaded_floats_ = false;
    Filters filters_;
    Table columns_{}, rows_{};
    bool watching_ = false;
    int watched_bits_ = 0;
    Scratch tables_, between_passes_, measures_, flaws_;
};

}  // namespace sconce
