#include "backend/tensors.hpp"

#include <algorithm>

#include "backend/copy_kernel.hpp"
#include "base/error.hpp"
#include "memory/launch.hpp"

namespace sconce {
namespace {

/// The fewest axes that walk through both tensors, in the order of the target's memory, but with a long one first.
std::vector<CopyTensor::Axis> copy_axes(const Tensor& target, const Tensor& source) {
    constexpr std::int64_t short_row = 8;
    constexpr std::int64_t long_row = 16384;
    std::vector<CopyTensor::Axis> all;
    for (std::size_t i = 0; i < source.shape.size(); ++i) {
        if (source.shape[i] != 1) all.push_back({source.shape[i], target.strides[i], source.strides[i]});
    }
    std::ranges::sort(all, {}, &CopyTensor::Axis::target_stride);
    std::vector<CopyTensor::Axis> axes;
    for (const CopyTensor::Axis& axis : all) {
        const auto follows = [&](const CopyTensor::Axis& inner) {
            return axis.target_stride == inner.size * inner.target_stride &&
                   axis.source_stride == inner.size * inner.source_stride;
        };
        const bool fits = axes.size() > 1 || (axes.size() == 1 && axes[0].size * axis.size <= long_row);
        if (fits && follows(axes.back())) {
            axes.back().size *= axis.size;
        } else {
            axes.push_back(axis);
        }
    }
    if (axes.empty()) axes.push_back({1, 0, 0});
    if (axes.size() > 1 && axes[0].size < short_row) std::swap(axes[0], axes[1]);
    return axes;
}

/// On a GPU's `stream`, or on the host if there is none.
void copy_on(std::optional<void*> stream, const Tensor& target, const Tensor& source) {
    const auto count = static_cast<std::int64_t>(dense_bytes(Type::uint8, source.shape));
    if (count == 0) return;
    const std::vector<CopyTensor::Axis> axes = copy_axes(target, source);
    if (axes.size() > CopyTensor::most_axes || std::max(axes[0].size, count / axes[0].size) > INT32_MAX)
        fail(SCONCE_ERROR_UNSUPPORTED, "a tensor of shape ", shape_text(source.shape), " is too large to be copied");
    CopyTensor kernel{
        target.data.get(), source.data.get(), target.type, source.type, static_cast<int>(axes.size()), {}};
    std::ranges::copy(axes, kernel.axes);
    launch_grid(stream, static_cast<int>(axes[0].size), static_cast<int>(count / axes[0].size), kernel);
}

Tensor on_host(void* data, Type type, const Shape& shape, const Shape& strides) {
    return {"", type, shape, strides, {std::shared_ptr<void>(), data}};
}

std::vector<float> read_tensor(Stream& stream, Tensor tensor) {
    std::vector<float> values(dense_bytes(Type::uint8, tensor.shape));
    std::vector<std::byte> downloaded;
    if (!values.empty() && !stream.device().is_cpu()) {
        std::int64_t extent = 1;
        for (std::size_t i = 0; i < tensor.shape.size(); ++i) extent += (tensor.shape[i] - 1) * tensor.strides[i];
        downloaded.resize(dense_bytes(tensor.type, {extent}));
        stream.download(downloaded.data(), tensor.data.get(), downloaded.size());
        stream.wait();
        tensor = on_host(downloaded.data(), tensor.type, tensor.shape, tensor.strides);
    }
    copy_on(std::nullopt, on_host(values.data(), Type::float32, tensor.shape, dense_strides(tensor.shape)), tensor);
    return values;
}

}  // namespace

Tensor allocate_tensor(Type type, const Shape& shape, const std::string& name) {
    return {name, type, shape, dense_strides(shape), Stream::current().allocate(dense_bytes(type, shape))};
}

void copy_tensor(const Tensor& target, const Tensor& source) { copy_on(gpu_stream(Stream::current()), target, source); }

Tensor to_dense(const Tensor& tensor, Type type) {
    const Shape strides = dense_strides(tensor.shape);
    bool is_dense = tensor.type == type;
    for (std::size_t i = 0; i < strides.size(); ++i)
        is_dense &= tensor.shape[i] == 1 || tensor.strides[i] == strides[i];
    if (is_dense) return {tensor.name, type, tensor.shape, strides, tensor.data};
    Tensor dense = allocate_tensor(type, tensor.shape, tensor.name);
    copy_tensor(dense, tensor);
    return dense;
}

Tensor in_form(const Tensor& output, OutputForm form) {
    if (form != OutputForm::decodable)
        return to_dense(output, output.type == Type::float16 ? Type::float32 : output.type);
    if (output.type == Type::float32 || output.type == Type::float16 || output.type == Type::int64) return output;
    return to_dense(output, output.type == Type::float64 ? Type::float32 : Type::int64);
}

std::vector<std::vector<float>> read_values(const Tensors& tensors) {
    std::vector<std::vector<float>> values;
    for (const Tensor& tensor : tensors) values.push_back(read_tensor(Stream::current(), tensor));
    return values;
}

}  // namespace sconce
