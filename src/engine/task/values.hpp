// A tensor of three dimensions as a kernel reads it, whatever its type and strides.
#pragma once

#include "base/tensor.hpp"
#include "memory/kernel.hpp"

namespace sconce {

struct ValueView {
    const void* data;  ///< Null for one that is absent.
    Type type;         ///< float32, float16 or int64.
    std::int64_t image_stride, row_stride, column_stride;

    SCONCE_HD float at(int image, int row, int column = 0) const {
        const std::int64_t index = image * image_stride + row * row_stride + column * column_stride;
        if (type == Type::float32) return static_cast<const float*>(data)[index];
        if (type == Type::float16) return to_float(static_cast<const Half*>(data)[index]);
        return static_cast<float>(static_cast<const std::int64_t*>(data)[index]);
    }

    /// Whether any of a row's first `count` values is NaN or plus infinity.
    SCONCE_HD bool has_unusable(int image, int row, int count) const {
        int found = 0;
        if (type == Type::float32 && column_stride == 1) {
            // Compilers vectorise this form.
            const float* values = static_cast<const float*>(data) + image * image_stride + row * row_stride;
            for (int i = 0; i < count; ++i) found |= static_cast<int>(!(values[i] < INFINITY));
        } else {
            for (int i = 0; i < count; ++i) found |= static_cast<int>(!(at(image, row, i) < INFINITY));
        }
        return found != 0;
    }
};

inline ValueView values_of(const Tensor& tensor) {
    if (tensor.shape.empty()) return {};
    return {tensor.data.get(), tensor.type, tensor.strides[0], tensor.strides[1], tensor.strides[2]};
}

}  // namespace sconce
