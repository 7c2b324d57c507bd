#include "runtime/program.hpp"

#include <nlohmann/json.hpp>

#include "runtime/front.hpp"

namespace sconce {
namespace {

using Json = nlohmann::ordered_json;

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

}  // namespace

void Program::warn(const std::string& text) {
    warnings.push_back(text);
    front::log(SCONCE_LOG_WARNING, cat(name, ": ", text));
}

Tensor Program::allocate_images(Stream& stream, std::int64_t batch, std::int64_t width, std::int64_t height) const {
    const std::int64_t channels = recipe.input->channels();
    const Shape shape{batch, channels, height, width};
    const Shape strides = network->channels_last() ? Shape{height * width * channels, 1, width * channels, channels}
                                                   : dense_strides(shape);
    return {"", network->image_type(), shape, strides, stream.allocate(dense_bytes(network->image_type(), shape))};
}

std::string Program::describe() const {
    Json input_list = Json::array();
    for (std::size_t i = 0; i < facts.inputs.size(); ++i) {
        const bool known = i < inputs.size();
        input_list.push_back({{"name", facts.inputs[i].name},
                              {"type", known ? type_name(inputs[i].type) : facts.inputs[i].type},
                              {"shape", known ? Json(inputs[i].shape) : Json()}});
    }
    Json output_list = Json::array();
    for (const Tensor& output : outputs) {
        output_list.push_back({{"name", output.name}, {"type", type_name(output.type)}, {"shape", output.shape}});
    }
    const Json description{
        {"name", name},
        {"sha256", sha256},
        {"format", facts.format},
        {"task", task_name(recipe.task)},
        {"device", device().name()},
        {"device_reason", device_reason},
        {"precision", settings.half ? "fp16" : "fp32"},
        {"lanes", settings.lanes},
        {"batch", settings.batch},
        {"threads", settings.threads},
        {"inputs", input_list},
        {"outputs", output_list},
        {"channels_last", network->channels_last()},
        {"fused_convolutions", network->fused_convolutions()},
        {"graph", {{"captured", why_no_graph.empty()}, {"reason", text_or_null(why_no_graph)}}},
        {"recipe_origin", text_or_null(recipe_origin)},
        {"recipe", recipe_origin.empty() ? Json() : Json::parse(recipe.json)},
        {"warnings", warnings},
    };
    return description.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace sconce
