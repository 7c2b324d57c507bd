#include <ATen/core/class_type.h>
#include <ATen/core/function_schema.h>
#include <ATen/core/jit_type.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/scalar_tensor.h>

#include <algorithm>

#include "base/error.hpp"
#include "libtorch/libtorch.hpp"

namespace sconce {
namespace {

constexpr std::array<std::pair<Type, c10::ScalarType>, 9> types{{
    {Type::float32, c10::kFloat},
    {Type::float16, c10::kHalf},
    {Type::float64, c10::kDouble},
    {Type::uint8, c10::kByte},
    {Type::int8, c10::kChar},
    {Type::int16, c10::kShort},
    {Type::int32, c10::kInt},
    {Type::int64, c10::kLong},
    {Type::boolean, c10::kBool},
}};

c10::ScalarType type_in(OutputForm form, c10::ScalarType own) {
    if (c10::isComplexType(own)) return own;
    if (form != OutputForm::decodable) return c10::isReducedFloatingType(own) ? c10::kFloat : own;
    if (!c10::isFloatingType(own)) return c10::kLong;
    return own == c10::kHalf ? own : c10::kFloat;
}

class Flattener {
public:
    Flattener(c10::Device device, OutputForm form) : device_(device), form_(form) {}

    void add(const c10::IValue& value, const std::string& path) {
        const auto add_member = [&](const auto& key, const c10::IValue& member) {
            add(member, path.empty() ? cat(key) : cat(path, '.', key));
        };
        if (value.isTensor()) {
            add_tensor(value.toTensor(), path);
        } else if (value.isScalar()) {
            const c10::Scalar number = value.toScalar();
            add_tensor(at::scalar_tensor(number, at::TensorOptions(device_).dtype(number.type())), path);
        } else if (value.isTuple()) {
            const auto& tuple = value.toTupleRef();
            const auto& fields = tuple.type()->schema();
            for (std::size_t i = 0; i < tuple.size(); ++i) {
                add_member(fields ? fields->arguments()[i].name() : cat(i), tuple.elements()[i]);
            }
        } else if (value.isList()) {
            std::size_t index = 0;
            for (const c10::IValue& member : value.toListRef()) add_member(index++, member);
        } else if (value.isGenericDict()) {
            std::int64_t index = 0;
            for (const auto& entry : value.toGenericDict()) {
                const c10::IValue& key = entry.key();
                add_member(key.isString() ? key.toStringRef() : cat(key.isInt() ? key.toInt() : index), entry.value());
                ++index;
            }
        } else if (value.isObject()) {
            const auto& object = value.toObjectRef();
            for (std::size_t i = 0; i < object.slots().size(); ++i)
                add_member(object.type()->getAttributeName(i), object.getSlot(i));
        }
    }

    Tensors take() { return std::move(tensors_); }

private:
    void add_tensor(at::Tensor tensor, const std::string& path) {
        if (!tensor.defined()) return;
        const std::string name = path.empty() ? "output" : path;
        if (tensor.is_quantized()) tensor = tensor.dequantize();
        if (tensor.layout() != c10::kStrided) tensor = tensor.to_dense();
        tensor = tensor.to(device_, type_in(form_, tensor.scalar_type())).resolve_neg();
        if (form_ == OutputForm::dense) tensor = tensor.contiguous();
        tensors_.push_back(share(tensor, name));
    }

    c10::Device device_;
    OutputForm form_;
    Tensors tensors_;
};

}  // namespace

c10::Device torch_device(const Device& device) {
    return device.is_cpu() ? c10::Device(c10::kCPU)
                           : c10::Device(c10::kCUDA, static_cast<c10::DeviceIndex>(device.index()));
}

c10::ScalarType torch_type(Type type) {
    return std::find_if(types.begin(), types.end(), [&](const auto& pair) { return pair.first == type; })->second;
}

std::optional<Type> type_of(c10::ScalarType type) {
    for (const auto& [own, torch] : types) {
        if (torch == type) return own;
    }
    return std::nullopt;
}

Tensor share(const at::Tensor& tensor, const std::string& name) {
    const std::optional<Type> type = type_of(tensor.scalar_type());
    if (!type) {
        fail(SCONCE_ERROR_UNSUPPORTED, "the output \"", name, "\" has the type ", c10::toString(tensor.scalar_type()),
             ", which a result cannot hold");
    }
    const auto owner = std::make_shared<at::Tensor>(tensor);
    return {name, *type, tensor.sizes().vec(), tensor.strides().vec(), {owner, tensor.data_ptr()}};
}

at::Tensor borrow(const Tensor& tensor, c10::Device device) {
    // Naming the device spares a query of the pointer.
    return at::for_blob(tensor.data.get(), tensor.shape)
        .strides(tensor.strides)
        .deleter([owner = tensor.data](void* /*data*/) {})
        .options(at::TensorOptions(device).dtype(torch_type(tensor.type)))
        .target_device(device)
        .make_tensor();
}

Tensors flatten(const c10::IValue& value, c10::Device device, OutputForm form) {
    Flattener flattener(device, form);
    flattener.add(value, "");
    return flattener.take();
}

}  // namespace sconce
