// From a network's maps back to the frame.
#pragma once

#include "base/placement.hpp"
#include "base/tensor.hpp"
#include "task/kernels.hpp"
#include "task/values.hpp"

namespace sconce {

/// For a map of `cells` that covers the whole of the network's input.
AxisMap map_axis(const AxisPlacement& axis, std::uint32_t roi_start, std::int64_t cells);

/// The same in the canvas's own pixels, for maps of [images, channels, height, width].
struct CanvasMap {
    AxisMap columns, rows;
    sconce_rect seen;  ///< By the network.
    bool has_border;   ///< The network was given more of the canvas than its maps cover.
};
CanvasMap map_canvas(const Placement& placement, const Shape& maps, const Margins& margins);

/// Of the first image of [images, channels, height, width].
template <class T>
Maps<T> maps_of(const Tensor& tensor) {
    return {tensor.as<T>(), tensor.strides[1], tensor.strides[2], tensor.strides[3], static_cast<int>(tensor.shape[1])};
}

/// The same as values at (channel, row, column).
inline ValueView cells_of(const Tensor& tensor) { return values_of(tensor.without_axis(0)); }

/// Calls `work` with the Maps of a float32 or float16 tensor.
template <class Work>
void with_maps(const Tensor& tensor, const Work& work) {
    if (tensor.type == Type::float16) return work(maps_of<Half>(tensor));
    work(maps_of<float>(tensor));
}

}  // namespace sconce
