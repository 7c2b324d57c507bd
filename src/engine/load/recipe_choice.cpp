#include "load/recipe_choice.hpp"

#include "load/recipe_files.hpp"
#include "recipe/ultralytics.hpp"

namespace sconce {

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
    read_recipe_files(open, model_file, is_given, model);
    recipe.output.regions = open.settings.regions.value_or(recipe.output.regions);
    recipe.output.mask = open.settings.mask.value_or(recipe.output.mask);
    recipe.output.probabilities = open.settings.probabilities.value_or(recipe.output.probabilities);
}

}  // namespace sconce
