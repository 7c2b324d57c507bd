// Gives a network its images in the form that its own code takes, so that the rest of the engine knows only one.
#include <algorithm>

#include "backend/libtorch/libtorch.hpp"
#include "base/error.hpp"

namespace sconce {
namespace {

class AdaptedNetwork final : public Network {
public:
    AdaptedNetwork(std::unique_ptr<Network> network, const ImageForm& form, Device& device)
        : network_(std::move(network)), form_(form), device_(device) {}

    Type image_type() const override { return network_->image_type(); }
    bool channels_last() const override { return form_.channels_last || network_->channels_last(); }
    int fused_convolutions() const override { return network_->fused_convolutions(); }
    std::vector<std::pair<std::string, int>> rewrites() const override { return network_->rewrites(); }
    const Network& unadapted() const override { return *network_; }
    std::vector<std::vector<float>> read(const Tensors& tensors) const override { return network_->read(tensors); }

    std::vector<OperatorTime> profile(Stream& stream, const std::function<void()>& work) const override {
        return network_->profile(stream, work);
    }

    Tensors run(const Tensors& inputs, OutputForm form) const override {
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
        Tensors outputs = network_->run({convert(inputs[0])}, form);
        if (form == OutputForm::witnessed) return outputs;
        if (form_.unbatched) add_image_axis(outputs);
        if (count < form_.batch) keep_first(outputs, count);
        return outputs;
    }

private:
    Tensor convert(const Tensor& given) const try {
        at::Tensor images = borrow(given, torch_device(device_));
        if (form_.channels_last) images = images.permute({0, 2, 3, 1});
        if (const std::int64_t count = images.size(0); count < form_.batch)
            images = images.repeat({(form_.batch + count - 1) / count, 1, 1, 1}).narrow(0, 0, form_.batch);
        if (form_.flat) images = images.squeeze(1);
        if (form_.unbatched) images = images.squeeze(0);
        if (form_.type == Type::uint8) images = images.clamp(0, UINT8_MAX);
        if (form_.type) images = (form_.type == Type::float64 ? images : images.round()).to(torch_type(*form_.type));
        return share(images, given.name);
    } catch (...) {
        rethrow_as(SCONCE_ERROR_INFERENCE, "the network failed: ", device_);
    }

    void add_image_axis(Tensors& outputs) const {
        if (form_.outputs == ImageForm::Outputs::as_they_are) return;
        const bool tables = form_.outputs == ImageForm::Outputs::tables;
        const auto rank = [](const Tensor& output) { return output.shape.size(); };
        // Boxes beside a list of scores are one image's in any network, and a table of three axes has its own.
        if (tables && (outputs.empty() || rank(*std::ranges::min_element(outputs, {}, rank)) != 2)) return;
        for (Tensor& output : outputs) {
            if (tables || rank(output) < 2 || output.shape[0] != 1) output = output.with_axis(0);
        }
    }

    void keep_first(Tensors& outputs, std::int64_t count) const {
        for (Tensor& output : outputs) {
            if (output.shape.empty() || output.shape[0] != form_.batch) {
                fail(SCONCE_ERROR_INFERENCE, "the network takes only batches of ", form_.batch, ", and its \"",
                     output.name, "\" of shape ", shape_text(output.shape),
                     " has no row for each image. Trace it with one image");
            }
            output = output.narrow(0, 0, count);
        }
    }

    std::unique_ptr<Network> network_;
    const ImageForm& form_;
    Device& device_;
};

}  // namespace

Shape ImageForm::shape_for(Shape images) const {
    if (is_plain()) return images;
    images[0] = std::max(images[0], batch);
    if (channels_last) std::rotate(images.begin() + 1, images.begin() + 2, images.end());
    if (flat) images.erase(images.begin() + 1);
    if (unbatched) images.erase(images.begin());
    return images;
}

std::unique_ptr<Network> adapt_images(std::unique_ptr<Network> network, const ImageForm& form, Device& device) {
    return std::make_unique<AdaptedNetwork>(std::move(network), form, device);
}

}  // namespace sconce
