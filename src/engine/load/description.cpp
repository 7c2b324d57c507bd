#include "load/description.hpp"

#include "backend/form_choices.hpp"
#include "base/json.hpp"
#include "base/pipeline_file.hpp"
#include "load/engine_choice.hpp"
#include "tiling/tile_trial.hpp"

namespace sconce {
namespace {

using Json = nlohmann::ordered_json;

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

template <class T>
Json value_or_null(const std::optional<T>& value) {
    return value ? Json(*value) : Json();
}

Json parsed_or_null(const std::string& json) { return json.empty() ? Json() : Json::parse(json); }

Json counts_json(const Counts& counts) {
    Json json = Json::object();
    for (const auto& [name, places] : counts) json[name] = places;
    return json;
}

/// The layers' forms are of no account where the plain network has won.
Counts timed_forms(const LoadedModel& model) {
    if (!model.choices || !model.network) return {};
    return model.network->rewrites().empty() ? Counts{{"plain", 1}} : model.choices->counts();
}

Json model_json(const LoadedModel& model, bool opened) {
    Json input_list = Json::array();
    for (std::size_t i = 0; i < model.facts.inputs.size(); ++i) {
        const bool known = i < model.own_inputs.size();
        input_list.push_back({{"name", model.facts.inputs[i].name},
                              {"type", known ? type_name(model.own_inputs[i].type) : model.facts.inputs[i].type},
                              {"shape", known ? Json(model.own_inputs[i].shape) : Json()}});
    }
    Json output_list = Json::array();
    for (const Tensor& output : model.outputs) {
        output_list.push_back({{"name", output.name}, {"type", type_name(output.type)}, {"shape", output.shape}});
    }
    const Json rewrites = counts_json(model.network ? model.network->rewrites() : Counts());
    return {
        {"name", model.name},
        {"sha256", model.sha256},
        {"format", text_or_null(model.format)},
        {"task", model.recipe.task.name},
        {"device", model.claim ? Json(model.device().name()) : Json()},
        {"device_reason", model.device_reason},
        {"engine", model.network ? Json(model.network->engine()) : Json()},
        {"precision", precision_name(model)},
        {"lanes", model.settings.lanes},
        {"batch", model.settings.batch},
        {"threads", model.settings.threads},
        {"priority", model.settings.priority == Priority::normal
                         ? "normal"
                         : (model.settings.priority == Priority::high ? "high" : "low")},
        {"inputs", input_list},
        {"outputs", output_list},
        {"channels_last", model.network && model.network->channels_last()},
        {"fused_convolutions", rewrites.value("convolution", 0)},
        {"rewrites", rewrites},
        {"forms", counts_json(timed_forms(model))},
        {"fallbacks", counts_json(model.network ? model.network->fallbacks() : Counts())},
        {"graph", {{"captured", model.why_no_graph.empty() && opened}, {"reason", text_or_null(model.why_no_graph)}}},
        {"background", model.recipe.output.background},
        {"labels", model.recipe.labels},
        {"recipe_sha256", model.recipe.sha256_of_text},
        {"recipe_origin", text_or_null(model.recipe_origin)},
        {"recipe", parsed_or_null(model.recipe.json)},
        {"starter_recipe", parsed_or_null(model.starter_recipe)},
        {"tiles", parsed_or_null(describe_tiles(model))},
        {"self_check",
         {{"status", model.self_check.status},
          {"preprocessing_verified", value_or_null(model.self_check.preprocessing_verified)},
          {"input_difference", value_or_null(model.self_check.input_difference)},
          {"network_difference", value_or_null(model.self_check.network_difference)}}},
        {"missing_operators", model.missing_operators},
        {"warnings", model.warnings},
    };
}

/// Such as "libtorch+onnxruntime", where the stages differ.
std::string distinct(const Json& stages, const char* key) {
    std::vector<std::string> texts;
    for (const Json& stage : stages) {
        if (stage[key].is_string() && std::ranges::count(texts, stage[key].get<std::string>()) == 0)
            texts.push_back(stage[key]);
    }
    return join(texts, "+");
}

/// It has every field of a model's, so that a program can read either.
Json pipeline_json(const Pipeline& pipeline) {
    Json json = model_json(LoadedModel(), false);
    Json stages = Json::array();
    for (const LoadedModel& model : pipeline.models) {
        const Stage& stage = pipeline.recipe->stages[stages.size()];
        Json& entry = stages.emplace_back(model_json(model, !pipeline.problem));
        entry.update({{"name", stage.name},
                      {"model", model.name},
                      {"take", take_name(stage.take)},
                      {"from", stage.take == Take::frame ? Json() : Json(pipeline.recipe->stages[stage.from].name)}});
        for (const std::string& warning : model.warnings) json["warnings"].push_back(cat(stage.name, ": ", warning));
        for (const std::string& name : model.missing_operators) json["missing_operators"].push_back(name);
    }
    if (!stages.empty()) {
        for (const char* key : {"device", "device_reason", "threads", "priority"}) json[key] = stages[0][key];
        for (const char* key : {"engine", "precision"}) json[key] = text_or_null(distinct(stages, key));
        const auto is_captured = [](const Json& stage) { return stage["graph"]["captured"].get<bool>(); };
        const auto plain = std::find_if_not(stages.begin(), stages.end(), is_captured);
        json["graph"] = (plain != stages.end() ? *plain : stages[0])["graph"];
        const auto is_checked = [](const Json& stage) { return stage["self_check"]["status"] == "passed"; };
        const auto unchecked = std::find_if_not(stages.begin(), stages.end(), is_checked);
        json["self_check"]["status"] = (unchecked != stages.end() ? *unchecked : stages[0])["self_check"]["status"];
    }
    const auto [models, recipes] = pipeline.hashes();
    json.update({{"name", pipeline.name},
                 {"sha256", models},
                 {"format", "pipeline"},
                 {"task", "pipeline"},
                 {"lanes", pipeline.lanes()},
                 {"recipe_sha256", recipes},
                 {"recipe_origin", pipeline.name},
                 {"recipe", pipeline.recipe ? Json::parse(pipeline.recipe->json) : Json()},
                 {"stages", stages}});
    return json;
}

}  // namespace

std::string describe(const Pipeline& pipeline) {
    const std::optional<Error>& problem = pipeline.problem;
    Json json = names_a_pipeline(pipeline.name) ? pipeline_json(pipeline) : model_json(pipeline.models.at(0), !problem);
    json["decode_gray"] = pipeline.decodes_gray();
    json["decode_window"] = pipeline.decodes_window();
    json["takes_reference"] = pipeline.takes_reference();
    json["keeps_state"] = std::any_of(pipeline.models.begin(), pipeline.models.end(),
                                      [](const LoadedModel& model) { return model.facts.has_memory(); });
    json["problem"] = problem ? Json{{"status", status_name(problem->status())}, {"message", problem->what()}} : Json();
    return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace sconce
