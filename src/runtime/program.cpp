#include "runtime/program.hpp"

#include <nlohmann/json.hpp>

#include "runtime/front.hpp"
#include "task/layouts.hpp"

namespace sconce {
namespace {

using Json = nlohmann::ordered_json;

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

template <class T>
Json value_or_null(const std::optional<T>& value) {
    return value ? Json(*value) : Json();
}

Json parsed_or_null(const std::string& json) { return json.empty() ? Json() : Json::parse(json); }

}  // namespace

void Program::warn(const std::string& text) {
    if (std::find(warnings.begin(), warnings.end(), text) != warnings.end()) return;
    warnings.push_back(text);
    front::log(SCONCE_LOG_WARNING, cat(name, ": ", text));
}

std::string Program::why_no_frames() const {
    if (recipe.input) return "";
    return cat(name, recipe_origin.empty() ? " has no recipe" : " has a recipe without \"input\"",
               ", so it takes only tensors. Put a recipe beside it as NAME.sconce.json, or name one with the recipe "
               "option. sconce inspect prints one to start from");
}

message::StageFacts Program::stage_facts(const std::string& stage) const {
    message::StageFacts found{stage, static_cast<std::int32_t>(recipe.task), recipe.labels};
    if (!recipe.labels_file.empty()) found.file_labels = recipe.labels;
    if (recipe.task == TaskKind::anomaly) found.labels = {recipe.labels.empty() ? "anomaly" : recipe.labels.back()};
    const bool has_map = recipe.task == TaskKind::segment || recipe.task == TaskKind::anomaly;
    found.has_regions = has_map && recipe.output.regions;
    if (recipe.task == TaskKind::detect && !outputs.empty())
        found.least_score = recipe.output.threshold.value_or(read_head(outputs, recipe, 1).threshold);
    return found;
}

void Program::note_shapes(const Tensors& given, const Tensors& returned) {
    inputs = given;
    outputs = returned;
    for (Tensor& tensor : inputs) tensor.data.reset();
    for (Tensor& tensor : outputs) tensor.data.reset();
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
    Json rewrites = Json::object();
    if (network) {
        for (const auto& [rewrite, places] : network->rewrites()) rewrites[rewrite] = places;
    }
    const Json description{
        {"name", name},
        {"sha256", sha256},
        {"format", text_or_null(format)},
        {"task", task_name(recipe.task)},
        {"device", claim ? Json(device().name()) : Json()},
        {"device_reason", device_reason},
        {"precision", settings.half ? "fp16" : "fp32"},
        {"lanes", settings.lanes},
        {"batch", settings.batch},
        {"threads", settings.threads},
        {"priority",
         settings.priority == Priority::normal ? "normal" : (settings.priority == Priority::high ? "high" : "low")},
        {"inputs", input_list},
        {"outputs", output_list},
        {"channels_last", network && network->channels_last()},
        {"fused_convolutions", network ? network->fused_convolutions() : 0},
        {"rewrites", rewrites},
        {"graph", {{"captured", why_no_graph.empty() && !problem}, {"reason", text_or_null(why_no_graph)}}},
        {"recipe_origin", text_or_null(recipe_origin)},
        {"recipe", parsed_or_null(recipe.json)},
        {"starter_recipe", parsed_or_null(starter_recipe)},
        {"self_check",
         {{"status", self_check.status},
          {"input_difference", value_or_null(self_check.input_difference)},
          {"network_difference", value_or_null(self_check.network_difference)}}},
        {"missing_operators", missing_operators},
        {"warnings", warnings},
        {"problem", problem ? Json{{"status", status_name(problem->status())}, {"message", problem->what()}} : Json()},
    };
    return description.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace sconce
