#include "backend/image_form.hpp"

#include <algorithm>

#include "backend/tensors.hpp"
#include "base/error.hpp"

namespace sconce {
namespace {

/// The sizes or strides of [N, C, H, W], as the network's own axes have them.
Shape own_axes(const ImageForm& form, Shape values) {
    if (form.channels_last) std::rotate(values.begin() + 1, values.begin() + 2, values.end());
    if (form.flat) values.erase(values.begin() + 1);
    if (form.unbatched) values.erase(values.begin());
    return values;
}

Tensor in_own_form(const ImageForm& form, const Tensor& given) {
    Tensor images = given;
    const Shape& shape = given.shape;
    if (form.type || shape[0] < form.batch) {
        const std::int64_t count = std::max(shape[0], form.batch);
        images = allocate_tensor(form.type.value_or(given.type), {count, shape[1], shape[2], shape[3]}, given.name);
        if (given.strides[1] == 1) images.strides = {images.strides[0], 1, shape[3] * shape[1], shape[1]};
        for (std::int64_t i = 0; i < count; ++i) copy_tensor(images.slice(i), given.slice(i % shape[0]));
    }
    return {images.name, images.type, own_axes(form, images.shape), own_axes(form, images.strides), images.data};
}

Tensors own_inputs(const ImageForm& form, const Tensor& given) {
    if (!form.pair) return {in_own_form(form, given)};
    const std::int64_t channels = given.shape[1] / 2;
    Tensors halves;
    for (const std::int64_t first : {std::int64_t{0}, channels}) {
        const Tensor half = in_own_form(form, given.narrow(1, first, channels));
        halves.push_back(to_dense(half, half.type));
    }
    return halves;
}

void add_image_axis(const ImageForm& form, Tensors& outputs) {
    if (form.outputs == ImageForm::Outputs::as_they_are) return;
    const bool tables = form.outputs == ImageForm::Outputs::tables;
    const auto rank = [](const Tensor& output) { return output.shape.size(); };
    // Boxes beside a list of scores are one image's in any network, and a table of three axes has its own.
    if (tables && (outputs.empty() || rank(*std::ranges::min_element(outputs, {}, rank)) != 2)) return;
    for (Tensor& output : outputs) {
        if (tables || rank(output) < 2 || output.shape[0] != 1) output = output.with_axis(0);
    }
}

void keep_first(const ImageForm& form, Tensors& outputs, std::int64_t count) {
    for (Tensor& output : outputs) {
        if (output.shape.empty() || output.shape[0] != form.batch) {
            fail(SCONCE_ERROR_INFERENCE, "the network takes only batches of ", form.batch, ", and its \"", output.name,
                 "\" of shape ", shape_text(output.shape), " has no row for each image. Trace it with one image");
        }
        output = output.narrow(0, 0, count);
    }
}

}  // namespace

Shape ImageForm::shape_for(Shape images) const {
    if (is_plain()) return images;
    images[0] = std::max(images[0], batch);
    if (pair) images[1] /= 2;
    return own_axes(*this, std::move(images));
}

Tensors ImageAdapter::run(const Tensors& inputs, OutputForm form) const {
    if (inputs.size() != 1 || inputs[0].shape.size() != 4) return network_->run(inputs, form);
    const Shape& shape = inputs[0].shape;
    if (form_.width > 0 && (shape[3] != form_.width || shape[2] != form_.height)) {
        fail(SCONCE_ERROR_FRAME, "the image is ", shape[3], " x ", shape[2], ", but ", form_.why_size_is_fixed,
             R"(. Give it that size, or a recipe whose "fit" resizes the image)");
    }
    if (form_.is_plain()) return network_->run(inputs, form);
    const std::int64_t count = shape[0];
    if (const std::int64_t most = form_.unbatched ? 1 : form_.batch; most > 0 && count > most)
        fail(SCONCE_ERROR_INFERENCE, "the network takes at most ", most, " images, but was given ", count);
    Tensors outputs = network_->run(own_inputs(form_, inputs[0]), form);
    if (form == OutputForm::witnessed) return outputs;
    if (form_.unbatched) add_image_axis(form_, outputs);
    if (count < form_.batch) keep_first(form_, outputs, count);
    return outputs;
}

}  // namespace sconce
