// What compiled code takes. It trusts its inputs, and reads past the end of one that is not as it was compiled for.
#pragma once

#include <limits>
#include <optional>

#include "base/tensor.hpp"

namespace sconce {

struct CompiledInput {
    struct AxisPlace {
        std::size_t input, axis;
    };

    struct InputAxis {
        std::int64_t least = 0, most = std::numeric_limits<std::int64_t>::max();
        std::optional<std::int64_t> stride;  ///< Unknown where it follows from a size that varies.
        std::vector<AxisPlace> equals;       ///< Axes whose size the code may take for this one's.

        bool is_fixed() const { return least == most; }
    };

    std::string type;  ///< As PyTorch names it: "float32".
    std::vector<InputAxis> axes;

    bool is_half() const { return type == "float16" || type == "bfloat16"; }
    bool is_float() const { return is_half() || type == "float32"; }
    bool is_channels_last() const { return axes.size() == 4 && axes[1].stride == 1 && axes[3].stride != 1; }

    /// "float32 [1 to 8, 3, 224, 224]".
    std::string text() const;

    /// The strides that it needs in a tensor of this shape.
    Shape strides_for(const Shape& shape) const;
};

/// The fixed batch that these images must be filled up to, or zero if they need not be.
std::int64_t batch_to_fill(const std::vector<CompiledInput>& wanted, const Tensors& given);

/// Fails unless the tensors have the shapes, and types that convert as they would for TorchScript.
void check_inputs(const std::vector<CompiledInput>& wanted, const Tensors& given);

}  // namespace sconce
