#include <iomanip>
#include <iostream>
#include <sconce/sconce.hpp>

#include "commands.hpp"
#include "console.hpp"

namespace sconce::cli {
namespace {

std::string plain(const Json& value) { return value.is_string() ? value.get<std::string>() : to_text(value); }

void show(const std::string& title, const std::string& text) {
    std::cout << std::left << std::setw(12) << title << text << '\n';
}

void show_tensors(const char* title, const Json& tensors) {
    for (const Json& tensor : tensors) {
        show(title, plain(tensor["name"]) + ": " + plain(tensor["type"]) +
                        (tensor["shape"].is_null() ? "" : ' ' + plain(tensor["shape"])));
    }
}

void show_recipe(const Json& model) {
    const Json& recipe = model["recipe"];
    if (recipe.is_null())
        return show("Recipe", "none, so it takes only tensors. Put one beside it as NAME.sconce.json");
    show("Recipe", plain(model["recipe_origin"]));
    for (const auto& [key, value] : recipe.items()) {
        constexpr std::ptrdiff_t most = 8;
        const bool is_long = value.is_array() && value.size() > most;
        show("", key + ": " +
                     (is_long ? plain(Json(value.begin(), value.begin() + most)) + " and " +
                                    std::to_string(value.size() - most) + " more"
                              : plain(value)));
    }
}

}  // namespace

Exit inspect(const ModelFlags& model_flags, bool json) {
    const Model opened(model_flags.path, model_flags.joined());
    const Json model = Json::parse(opened.describe());
    if (json) {
        std::cout << to_text(model, 2) << '\n';
        return all_ran;
    }
    show("Model", plain(model["name"]) + " (" + plain(model["format"]) + ')');
    show("SHA-256", plain(model["sha256"]));
    show("Task", plain(model["task"]));
    show("Device", plain(model["device"]) + ": " + plain(model["device_reason"]));
    const int fused = model["fused_convolutions"];
    show("Precision", plain(model["precision"]) + (model["channels_last"] ? ", channels-last" : "") +
                          (fused > 0 ? ", " + std::to_string(fused) + " fused convolutions" : ""));
    show("CUDA graph", model["graph"]["captured"] ? "yes" : "no: " + plain(model["graph"]["reason"]));
    show_tensors("Input", model["inputs"]);
    show_tensors("Output", model["outputs"]);
    show_recipe(model);
    for (const Json& warning : model["warnings"]) show("Warning", plain(warning));
    return all_ran;
}

}  // namespace sconce::cli
