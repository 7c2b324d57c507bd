#include "load/recipe_choice.hpp"

#include "os/file.hpp"
#include "os/path.hpp"
#include "recipe/ultralytics.hpp"

namespace sconce {
namespace {

std::vector<std::string> read_labels(const message::Open& open, const ModelFile& model_file, const LoadedModel& model,
                                     bool is_given) {
    if (!open.labels.empty()) return open.labels;
    const std::string& name = model.recipe.labels_file;
    if (const auto inside = is_given ? std::nullopt : model_file.attachment(name, max_recipe_bytes)) {
        return parse_labels(*inside, cat(name, " in ", open.name));
    }
    const std::filesystem::path path = os::to_path(is_given ? open.recipe_folder : open.folder) / os::to_path(name);
    if (!path.is_absolute()) {
        fail(SCONCE_ERROR_RECIPE, model.recipe_origin, ": labels names the file ", name,
             ", but a model in memory has no folder. Give its full path, or the list itself");
    }
    std::string text;
    try {
        text = os::read_text(path, max_recipe_bytes);
    } catch (const Error& error) {
        fail(SCONCE_ERROR_RECIPE, model.recipe_origin, ": labels: ", error.what());
    }
    return parse_labels(text, os::to_utf8(path));
}

}  // namespace

void choose_recipe(const message::Open& open, const ModelFile& model_file, LoadedModel& model) {
    const char* source = embedded_recipe_name;
    ImportedRecipe inside{model_file.attachment(source, max_recipe_bytes), ""};
    if (!inside.json) {
        source = ultralytics_metadata_name;
        if (const auto metadata = model_file.attachment(source, max_recipe_bytes))
            inside = import_ultralytics(*metadata);
    }
    if (open.recipe_is_beside && inside.json)
        model.warn(cat(open.recipe_origin, " overrides the recipe inside the model"));
    const bool is_given = open.recipe && !(open.recipe_is_inherited && (inside.json || !inside.warning.empty()));
    if (!is_given && !inside.warning.empty()) model.warn(inside.warning);
    const std::optional<std::string>& text = is_given ? open.recipe : inside.json;
    if (!text) return;

    model.recipe_origin = is_given ? open.recipe_origin : cat(source, " in ", open.name);
    Recipe& recipe = model.recipe = parse_recipe(*text, model.recipe_origin);
    if (!recipe.sha256.empty() && recipe.sha256 != model.sha256) {
        fail(SCONCE_ERROR_RECIPE, model.recipe_origin, " is for the model with the SHA-256 ", recipe.sha256,
             ", but that of ", open.name, " is ", model.sha256);
    }
    if (!recipe.labels_file.empty()) recipe.labels = read_labels(open, model_file, model, is_given);
    recipe.output.regions = open.settings.regions.value_or(recipe.output.regions);
    recipe.output.mask = open.settings.mask.value_or(recipe.output.mask);
    recipe.output.probabilities = open.settings.probabilities.value_or(recipe.output.probabilities);
}

}  // namespace sconce
