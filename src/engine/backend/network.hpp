// A network that is ready to run. Nothing outside a back end's folder knows the model's format or its library's types.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/tensor.hpp"
#include "memory/device.hpp"

namespace sconce {

enum class OutputForm {
    decodable,  ///< float32, float16 or int64, in any layout: what the tasks' kernels read.
    dense,      ///< The network's own types, with half precision widened, and no gaps: what a caller reads.
    witnessed,  ///< As `dense`, and then the values from which the network selects its findings, if that is known.
};

/// Names, each with the number of places in the network that it stands for.
using Counts = std::vector<std::pair<std::string, int>>;

/// A network on one device. Lanes share it. Each calls it from its own thread, and it works on Stream::current().
class Network {
public:
    virtual ~Network() = default;

    /// What runs it, such as "libtorch" or "tensorrt".
    virtual std::string engine() const = 0;

    /// The type and layout in which it takes images best.
    virtual Type image_type() const = 0;
    virtual bool channels_last() const = 0;

    /// The outputs, flattened and named, in memory from the device's pool. It may overwrite `inputs`.
    virtual Tensors run(const Tensors& inputs, OutputForm form) const = 0;

    /// Times each operator of the calls to run() that `work` makes.
    virtual std::vector<OperatorTime> profile(Stream& stream, const std::function<void()>& work) const = 0;

    /// Why it cannot be a CUDA graph, if only building it has shown that.
    virtual std::string capture_obstacle() const { return ""; }

    /// The rewrites that changed it.
    virtual Counts rewrites() const { return {}; }

    /// The operators that its engine leaves to a slower one.
    virtual Counts fallbacks() const { return {}; }
};

}  // namespace sconce
