#include "execute/loaded_model.hpp"

#include <algorithm>

#include "execute/host_link.hpp"

namespace sconce {

void LoadedModel::warn(const std::string& text) {
    if (std::find(warnings.begin(), warnings.end(), text) != warnings.end()) return;
    warnings.push_back(text);
    front::log(SCONCE_LOG_WARNING, cat(name, ": ", text));
}

std::string LoadedModel::why_no_frames() const {
    if (recipe.input) return "";
    return cat(name, recipe_origin.empty() ? " has no recipe" : " has a recipe without \"input\"",
               ", so it takes only tensors. Put a recipe beside it as NAME.sconce.json, or name one with the recipe "
               "option. sconce inspect prints one to start from");
}

std::string LoadedModel::why_no_web() const {
    if (takes_reference()) return cat(name, " takes no strips, because a web has no reference image");
    if (!is_tiled()) return cat(name, R"( takes no strips: a web needs a recipe with "fit": "tile")");
    if (recipe.task.has(gives::mask) && !recipe.task.has(gives::anomaly) && !recipe.output.regions)
        return cat(name, " would find nothing in a web, which has no mask, because regions are off");
    return "";
}

std::vector<std::uint32_t> LoadedModel::batch_sizes() const {
    std::vector<std::uint32_t> sizes{1};
    for (const std::uint32_t size : {settings.batch / 4, settings.batch / 2, settings.batch}) {
        if (size > sizes.back()) sizes.push_back(size);
    }
    return sizes;
}

void LoadedModel::note_shapes(const Tensors& given, const Tensors& returned) {
    inputs = given;
    outputs = returned;
    for (Tensor& tensor : inputs) tensor.data.reset();
    for (Tensor& tensor : outputs) tensor.data.reset();
    own_inputs = inputs;
    for (Tensor& tensor : own_inputs) {
        tensor.type = image_form.type.value_or(tensor.type);
        tensor.shape = image_form.shape_for(tensor.shape);
    }
    if (image_form.pair && own_inputs.size() == 1) own_inputs.push_back(Tensor(own_inputs[0]));
}

Tensor LoadedModel::allocate_images(Stream& stream, std::int64_t batch, std::int64_t width, std::int64_t height) const {
    const std::int64_t channels = recipe.input->tensor_channels();
    const Shape shape{batch, channels, height, width};
    const Shape strides = network->channels_last() ? Shape{height * width * channels, 1, width * channels, channels}
                                                   : dense_strides(shape);
    return {"", network->image_type(), shape, strides, stream.allocate(dense_bytes(network->image_type(), shape))};
}

}  // namespace sconce
