#include "aotinductor/input.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace sconce {
namespace {

bool has_type(const CompiledInput& wanted, Type given) {
    if (given == Type::float32 || given == Type::float16) return wanted.is_float();
    return wanted.type == type_name(given);
}

bool has_shape(const CompiledInput& wanted, const Shape& given, bool filled) {
    if (given.size() != wanted.axes.size()) return false;
    for (std::size_t axis = filled ? 1 : 0; axis < given.size(); ++axis) {
        if (given[axis] < wanted.axes[axis].least || given[axis] > wanted.axes[axis].most) return false;
    }
    return true;
}

}  // namespace

std::string CompiledInput::text() const {
    std::vector<std::string> sizes;
    for (const InputAxis& axis : axes) {
        if (axis.most == InputAxis().most) {
            sizes.push_back(cat(axis.least, " or more"));
        } else {
            sizes.push_back(axis.is_fixed() ? cat(axis.least) : cat(axis.least, " to ", axis.most));
        }
    }
    return cat(type, " [", join(sizes), ']');
}

Shape CompiledInput::strides_for(const Shape& shape) const {
    Shape usual = dense_strides(shape);
    if (is_channels_last()) usual = {shape[1] * shape[2] * shape[3], 1, shape[1] * shape[3], shape[1]};
    const bool all_known = std::all_of(axes.begin(), axes.end(), [](const InputAxis& axis) { return axis.stride; });
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        const std::int64_t stride = axes[axis].stride.value_or(usual[axis]);
        if (stride != usual[axis] && shape[axis] > 1 && !all_known) {
            fail(SCONCE_ERROR_UNSUPPORTED, "the package was compiled for an input of ", text(),
                 " that is neither contiguous nor channels-last. Compile it from a contiguous example");
        }
        usual[axis] = stride;
    }
    return usual;
}

std::int64_t batch_to_fill(const std::vector<CompiledInput>& wanted, const Tensors& given) {
    if (wanted.size() != 1 || given.size() != 1 || wanted[0].axes.size() != 4 || given[0].shape.size() != 4) return 0;
    const CompiledInput::InputAxis& batch = wanted[0].axes[0];
    return batch.is_fixed() && given[0].shape[0] > 0 && given[0].shape[0] < batch.least ? batch.least : 0;
}

void check_inputs(const std::vector<CompiledInput>& wanted, const Tensors& given) {
    if (given.size() != wanted.size())
        fail(SCONCE_ERROR_ARGUMENT, "the network takes ", wanted.size(), " inputs, but was given ", given.size());
    for (std::size_t i = 0; i < given.size(); ++i) {
        if (has_type(wanted[i], given[i].type) &&
            has_shape(wanted[i], given[i].shape, batch_to_fill(wanted, given) > 0))
            continue;
        fail(SCONCE_ERROR_ARGUMENT, "the package was compiled for ", wanted[i].text(), ", but ",
             given.size() == 1 ? "its input" : cat("input ", i), " is ", type_name(given[i].type), ' ',
             shape_text(given[i].shape), ". Give it that, or compile it for this");
    }
    for (std::size_t i = 0; i < given.size(); ++i) {
        for (std::size_t axis = 0; axis < wanted[i].axes.size(); ++axis) {
            for (const CompiledInput::AxisPlace& other : wanted[i].axes[axis].equals) {
                const std::int64_t size = given[other.input].shape[other.axis];
                if (given[i].shape[axis] == size) continue;
                fail(SCONCE_ERROR_ARGUMENT, "the package needs axis ", axis, " of input ", i, " to equal axis ",
                     other.axis, " of input ", other.input, ", but they are ", given[i].shape[axis], " and ", size);
            }
        }
    }
}

}  // namespace sconce
