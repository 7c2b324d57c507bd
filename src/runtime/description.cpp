#include "runtime/description.hpp"

#include "base/json.hpp"
#include "base/pipeline_file.hpp"
#include "runtime/tile_trial.hpp"

namespace sconce {
namespace {

using Json = nlohmann::ordered_json;

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

template <class T>
Json value_or_null(const std::optional<T>& value) {
    return value ? Json(*value) : Json();
}

Json parsed_or_null(const std::string& json) { return json.empty() ? Json() : Json::parse(json); }

Json program_json(const Program& program, bool opened) {
    Json input_list = Json::array();
    for (std::size_t i = 0; i < program.facts.inputs.size(); ++i) {
        const bool known = i < program.own_inputs.size();
        input_list.push_back({{"name", program.facts.inputs[i].name},
                              {"type", known ? type_name(program.own_inputs[i].type) : program.facts.inputs[i].type},
                              {"shape", known ? Json(program.own_inputs[i].shape) : Json()}});
    }
    Json output_list = Json::array();
    for (const Tensor& output : program.outputs) {
        output_list.push_back({{"name", output.name}, {"type", type_name(output.type)}, {"shape", output.shape}});
    }
    Json rewrites = Json::object();
    if (program.network) {
        for (const auto& [rewrite, places] : program.network->rewrites()) rewrites[rewrite] = places;
    }
    return {
        {"name", program.name},
        {"sha256", program.sha256},
        {"format", text_or_null(program.format)},
        {"task", task_name(program.recipe.task)},
        {"device", program.claim ? Json(program.device().name()) : Json()},
        {"device_reason", program.device_reason},
        {"precision", program.settings.half ? "fp16" : "fp32"},
        {"lanes", program.settings.lanes},
        {"batch", program.settings.batch},
        {"threads", program.settings.threads},
        {"priority", program.settings.priority == Priority::normal
                         ? "normal"
                         : (program.settings.priority == Priority::high ? "high" : "low")},
        {"inputs", input_list},
        {"outputs", output_list},
        {"channels_last", program.network && program.network->channels_last()},
        {"fused_convolutions", program.network ? program.network->fused_convolutions() : 0},
        {"rewrites", rewrites},
        {"graph",
         {{"captured", program.why_no_graph.empty() && opened}, {"reason", text_or_null(program.why_no_graph)}}},
        {"background", program.recipe.output.background},
        {"labels", program.recipe.labels},
        {"recipe_sha256", program.recipe.sha256_of_text},
        {"recipe_origin", text_or_null(program.recipe_origin)},
        {"recipe", parsed_or_null(program.recipe.json)},
        {"starter_recipe", parsed_or_null(program.starter_recipe)},
        {"tiles", parsed_or_null(describe_tiles(program))},
        {"self_check",
         {{"status", program.self_check.status},
          {"preprocessing_verified", value_or_null(program.self_check.preprocessing_verified)},
          {"input_difference", value_or_null(program.self_check.input_difference)},
          {"network_difference", value_or_null(program.self_check.network_difference)}}},
        {"missing_operators", program.missing_operators},
        {"warnings", program.warnings},
    };
}

/// It has every field of a model's, so that a program can read either.
Json pipeline_json(const Chain& chain) {
    Json json = program_json(Program(), false);
    Json stages = Json::array();
    for (const Program& program : chain.programs) {
        const Stage& stage = chain.pipeline->stages[stages.size()];
        Json& entry = stages.emplace_back(program_json(program, !chain.problem));
        entry.update({{"name", stage.name},
                      {"model", program.name},
                      {"take", take_name(stage.take)},
                      {"from", stage.take == Take::frame ? Json() : Json(chain.pipeline->stages[stage.from].name)}});
        for (const std::string& warning : program.warnings) json["warnings"].push_back(cat(stage.name, ": ", warning));
        for (const std::string& name : program.missing_operators) json["missing_operators"].push_back(name);
    }
    if (!stages.empty()) {
        for (const char* key : {"device", "device_reason", "precision", "threads", "priority"})
            json[key] = stages[0][key];
        const auto is_captured = [](const Json& stage) { return stage["graph"]["captured"].get<bool>(); };
        const auto plain = std::find_if_not(stages.begin(), stages.end(), is_captured);
        json["graph"] = (plain != stages.end() ? *plain : stages[0])["graph"];
        const auto is_checked = [](const Json& stage) { return stage["self_check"]["status"] == "passed"; };
        const auto unchecked = std::find_if_not(stages.begin(), stages.end(), is_checked);
        json["self_check"]["status"] = (unchecked != stages.end() ? *unchecked : stages[0])["self_check"]["status"];
    }
    const auto [models, recipes] = chain.hashes();
    json.update({{"name", chain.name},
                 {"sha256", models},
                 {"format", "pipeline"},
                 {"task", "pipeline"},
                 {"lanes", chain.lanes()},
                 {"recipe_sha256", recipes},
                 {"recipe_origin", chain.name},
                 {"recipe", chain.pipeline ? Json::parse(chain.pipeline->json) : Json()},
                 {"stages", stages}});
    return json;
}

}  // namespace

std::string describe(const Chain& chain) {
    const std::optional<Error>& problem = chain.problem;
    Json json = names_a_pipeline(chain.name) ? pipeline_json(chain) : program_json(chain.programs.at(0), !problem);
    json["decode_gray"] = chain.decodes_gray();
    json["keeps_state"] = std::any_of(chain.programs.begin(), chain.programs.end(),
                                      [](const Program& program) { return program.facts.has_memory(); });
    json["problem"] = problem ? Json{{"status", status_name(problem->status())}, {"message", problem->what()}} : Json();
    return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace sconce
