#include <iomanip>
#include <iostream>
#include <sconce/sconce.hpp>

#include "console/console.hpp"
#include "console/json.hpp"
#include "files/paths.hpp"
#include "flags/command.hpp"

namespace sconce::cli {
namespace {

struct InspectFlags {
    ModelFlags model;
    bool json = false;
};

std::string plain(const Json& value) { return value.is_string() ? value.get<std::string>() : to_text(value); }

void show(const std::string& title, const std::string& text) {
    std::cout << std::left << std::setw(12) << title << printable(text) << '\n';
}

void show_tensors(const char* title, const Json& tensors) {
    for (const Json& tensor : tensors) {
        show(title, plain(tensor["name"]) + ": " + plain(tensor["type"]) +
                        (tensor["shape"].is_null() ? "" : ' ' + plain(tensor["shape"])));
    }
}

void show_recipe(const Json& model) {
    const Json& recipe = model["recipe"];
    show("Recipe", model["recipe_origin"].is_null() ? "none, so it takes only tensors" : plain(model["recipe_origin"]));
    for (const auto& [key, value] : recipe.items()) {
        constexpr std::ptrdiff_t most = 8;
        const bool is_long = value.is_array() && value.size() > most;
        show("", key + ": " +
                     (is_long ? plain(Json(value.begin(), value.begin() + most)) + " and " +
                                    std::to_string(value.size() - most) + " more"
                              : plain(value)));
    }
}

void show_engine(const Json& model) {
    if (const Json& engine = member(model, "engine"); !engine.is_null()) show("Engine", plain(engine));
    for (const auto& [name, places] : member(model, "fallbacks").items()) show("Fallback", name + ": " + plain(places));
}

void show_running(const Json& model) {
    show_engine(model);
    show("Device", plain(model["device"]) + ": " + plain(model["device_reason"]));
    show("Process",
         (model["isolation"]["isolated"] ? "a worker: " : "the host's: ") + plain(model["isolation"]["reason"]));
    const int fused = model["fused_convolutions"];
    show("Precision", plain(model["precision"]) + (model["channels_last"] ? ", channels-last" : "") +
                          (fused > 0 ? ", " + std::to_string(fused) + " fused convolutions" : ""));
    for (const auto& [rewrite, places] : model["rewrites"].items()) show("Rewrite", rewrite + ": " + plain(places));
    for (const auto& [form, places] : model["forms"].items()) show("Timed form", form + ": " + plain(places));
    if (model["problem"].is_null())
        show("CUDA graph", model["graph"]["captured"] ? "yes" : "no: " + plain(model["graph"]["reason"]));
    show("Self-check", plain(model["self_check"]["status"]));
}

void show_starter(const Json& recipe, const std::string& model_path) {
    std::cout
        << "\nThe model runs with the recipe below. It is a guess: set the size, color, fit, resize, mean and std "
           "as they were in\n"
           "training, and save it as "
        << printable(path_text(to_path(model_path).replace_extension(".sconce.json"))) << "\n\n{";
    const char* before = "\n  ";
    for (const auto& [key, value] : recipe.items())
        std::cout << std::exchange(before, ",\n  ") << '"' << key << "\": " << to_text(value);
    std::cout << "\n}\n";
}

void show_tiles(const Json& model) {
    const Json tiles = model.value("tiles", Json());
    if (tiles.is_null()) return;
    for (const Json& line : tiles["summary"]) show("Tiles", plain(line));
}

void show_stages(const Json& stages) {
    for (const Json& stage : stages) {
        const std::string source = stage["from"].is_null() ? "" : " of " + plain(stage["from"]);
        std::cout << '\n';
        show("Stage",
             plain(stage["name"]) + ": " + plain(stage["model"]) + ", on the " + plain(stage["take"]) + source);
        if (stage["recipe"].is_null()) continue;
        show("Task", plain(stage["task"]) + (stage["batch"] > 1 ? ", in batches of " + plain(stage["batch"]) : ""));
        show_engine(stage);
        show_tensors("Input", stage["inputs"]);
        show_tensors("Output", stage["outputs"]);
        show_tiles(stage);
        show("Recipe", plain(stage["recipe_origin"]));
        show("Self-check", plain(stage["self_check"]["status"]));
    }
}

void show_model(const Json& model, const std::string& path) {
    show("Model", plain(model["name"]) + (model["format"].is_null() ? "" : " (" + plain(model["format"]) + ')'));
    show("SHA-256", plain(model["sha256"]));
    if (model["format"].is_null()) return;
    if (!model["recipe"].is_null()) show("Task", plain(model["task"]));
    if (!model["device"].is_null()) show_running(model);
    show_tensors("Input", model["inputs"]);
    show_tensors("Output", model["outputs"]);
    show_tiles(model);
    model.contains("stages") ? show_stages(model["stages"]) : show_recipe(model);
    for (const Json& name : model["missing_operators"]) show("Missing", plain(name));
    for (const Json& warning : model["warnings"]) show("Warning", plain(warning));
    if (!model["starter_recipe"].is_null()) show_starter(model["starter_recipe"], path);
}

Exit inspect(const ModelFlags& model_flags, bool json) {
    const Json model = Json::parse(sconce::inspect(model_flags.path, model_flags.joined()));
    if (json) {
        std::cout << to_text(model, 2) << '\n';
    } else {
        show_model(model, model_flags.path);
    }
    if (model["problem"].is_null()) return all_ran;
    if (!json) show("Problem", plain(model["problem"]["status"]) + ", so it does not open");
    std::cout << std::flush;
    tell(plain(model["problem"]["message"]));
    return nothing_ran;
}

}  // namespace

Action declare_inspect(CLI::App& command) {
    command.description("Show how a model will run, or why it will not");
    const auto flags = std::make_shared<InspectFlags>();
    add_model_flags(command, flags->model, SCONCE_LOG_ERROR);  // it lists the warnings itself
    command.add_flag("--json", flags->json, "Print JSON");
    return [flags] { return inspect(flags->model, flags->json); };
}

}  // namespace sconce::cli
