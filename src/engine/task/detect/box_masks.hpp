#pragma once

#include "memory/scratch.hpp"
#include "task/detect/box_kernels.hpp"
#include "task/task.hpp"

namespace sconce {

/// Makes each box's mask at the frame's resolution, for the part of the frame around that box alone.
class BoxMasks {
public:
    explicit BoxMasks(Stream& stream) : stream_(stream) {}

    /// `boxes` are those of `selected`, which is on the host. With `coefficients` the `maps` are prototypes of logits,
    /// and a box whose mask is empty is left out, as in Ultralytics. Without, they are each row's probabilities.
    Task::Finish fetch(std::vector<Item> boxes, const Detection* selected, const Tensor& maps,
                       const Tensor* coefficients, float threshold, const Placement& placement,
                       const HostMemory& memory);

private:
    Stream& stream_;
    Scratch cutouts_, owners_, logits_;
    Outlet masks_;
};

}  // namespace sconce
