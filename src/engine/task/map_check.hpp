// What a mask cannot show: cells that scaling passes over, a border without an answer, values of another kind.
#pragma once

#include "memory/scratch.hpp"
#include "task/map_kernels.hpp"
#include "task/mapping.hpp"
#include "task/task.hpp"

namespace sconce {

/// Probabilities stay inside it, with room for a bicubic resize's overshoot. Logits must leave it somewhere.
Interval interval_for(Expected expected);

/// Fails the frame unless its values are of the expected kind. `leaves` is whether any lies outside that interval.
void confirm_values(const Recipe& recipe, bool leaves, std::int64_t channels);

/// A map of [1, channels, height, width], and the mask on the device that was made from it.
struct DecodedMap {
    Tensor maps;
    bool ids = false;
    Activation activation = Activation::none;
    float threshold = 0;  ///< For one channel, before its activation.
    int own_id = 1;
    MaskPlanes planes{};
    const float* heat = nullptr;
    float seed = -INFINITY;  ///< As in MaskView.
};

class MapCheck {
public:
    MapCheck(const Recipe& recipe, Stream& stream) : recipe_(recipe), stream_(stream) {}

    /// Fails if it is not known which part of the input the maps cover.
    CanvasMap place(const Tensor& maps, const Placement& placement) const;

    /// Call it once the masks are painted. What it returns fails the frame, or adds its omissions.
    Task::Finish launch(const Tensor& maps, const CanvasMap& onto, std::span<const DecodedMap> masks,
                        const HostMemory& memory);

private:
    struct Report {
        std::uint32_t unusable, outside, no_id, lost;
    };

    const Report* check_cells(const Tensor& maps, const CanvasMap& onto, std::span<const DecodedMap> masks,
                              const HostMemory& memory);
    void confirm(const Report& report, const Shape& shape, TaskResult& result) const;

    const Recipe& recipe_;
    Stream& stream_;
    Outlet report_;
};

}  // namespace sconce
