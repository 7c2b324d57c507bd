#include "session/source.hpp"

#include <cstring>
#include <utility>

#include "base/pipeline_file.hpp"
#include "os/file.hpp"
#include "os/path.hpp"

namespace sconce {
namespace {

std::string folder_of(const std::filesystem::path& file) {
    return os::to_utf8(std::filesystem::absolute(file).parent_path());
}

void read_recipe(const std::filesystem::path& path, message::Open& open) {
    open.recipe = os::read_text(path, max_recipe_bytes);
    open.recipe_origin = os::to_utf8(path);
    open.recipe_folder = folder_of(path);
}

StagedModel source_for(const Options& options) {
    StagedModel source;
    source.open.settings = options.engine;
    // Kernels are chosen by batch size, so a frame's last bits would depend on its company.
    if (options.engine.deterministic) source.open.settings.batch = 1;
    return source;
}

bool names_a_recipe(const Options& options) { return !options.recipe.empty() && !options.recipe_is_inherited; }

/// The call's own recipe comes first, then the one beside the model, the one inside it, and last the earlier model's.
void choose_recipe(const char* text, const Options& options, StagedModel& source) {
    message::Open& open = source.open;
    if (text != nullptr) {
        if (names_a_recipe(options))
            fail(SCONCE_ERROR_OPTION, "a recipe is given both as an argument and in the options");
        open.recipe = text;
        open.recipe_origin = "the given recipe";
        open.recipe_folder = open.folder;
    } else if (!open.recipe && !options.recipe.empty()) {
        open.recipe_is_inherited = options.recipe_is_inherited;
        try {
            read_recipe(os::to_path(options.recipe), open);
        } catch (const Error& error) {
            if (!open.recipe_is_inherited) throw;
            source.inherited_recipe_error = error;
        }
    }
}

void read_model(const std::filesystem::path& file, bool has_recipe, Operation& bytes, message::Open& open) {
    open.name = os::to_utf8(file.filename());
    open.file = bytes.stage_file(file, max_model_bytes);
    open.folder = folder_of(file);

    const auto beside = std::filesystem::path(file).replace_extension(".sconce.json");
    std::error_code ignored;
    // A link that leads nowhere is an error too, rather than a quiet return to the embedded recipe.
    open.recipe_is_beside = !has_recipe && std::filesystem::exists(std::filesystem::symlink_status(beside, ignored));
    if (open.recipe_is_beside) read_recipe(beside, open);
}

void read_stage(const Stage& stage, const std::filesystem::path& folder, Operation& bytes, message::Open& open) {
    if (names_a_pipeline(stage.model))
        fail(SCONCE_ERROR_RECIPE, stage.model, " is a pipeline or a recipe, but a stage takes a model");
    read_model(folder / os::to_path(stage.model), !stage.recipe_file.empty() || !stage.recipe_text.empty(), bytes,
               open);
    if (!stage.recipe_file.empty()) read_recipe(folder / os::to_path(stage.recipe_file), open);
    if (stage.recipe_text.empty()) return;
    open.recipe = stage.recipe_text;
    open.recipe_origin = "the stage's recipe";
    open.recipe_folder = os::to_utf8(folder);
}

void read_pipeline(const std::filesystem::path& file, Operation& bytes, message::Open& open) {
    open.name = os::to_utf8(file.filename());
    open.file = bytes.stage_file(file, max_recipe_bytes);
    const std::span<const std::byte> text = bytes.slice_of(open.file).bytes();
    try {
        open.pipeline = parse_pipeline({reinterpret_cast<const char*>(text.data()), text.size()}, open.name);
    } catch (const Error& error) {
        // The engine reports it, so that sconce_inspect still gets a description.
        open.pipeline_status = error.status();
        open.pipeline_problem = error.what();
        return;
    }
    for (const Stage& stage : open.pipeline->stages) {
        try {
            read_stage(stage, os::to_path(folder_of(file)), bytes, open.stages.emplace_back());
        } catch (const Error& error) {
            fail(error.status(), open.name, ": stages[", open.stages.size() - 1, "]: ", error.what());
        }
        open.stages.back().settings = open.settings;
    }
}

}  // namespace

StagedModel source_in_file(const std::string& path, const char* recipe, const Options& options) {
    StagedModel source = source_for(options);
    const bool has_recipe = recipe != nullptr || names_a_recipe(options);
    if (!names_a_pipeline(path)) {
        read_model(os::to_path(path), has_recipe, *source.bytes, source.open);
        choose_recipe(recipe, options, source);
        return source;
    }
    if (has_recipe)
        fail(SCONCE_ERROR_OPTION, "a pipeline takes no recipe option. Give each stage its \"recipe\" in ", path);
    read_pipeline(os::to_path(path), *source.bytes, source.open);
    return source;
}

StagedModel source_in_memory(std::span<const std::byte> bytes, const char* recipe, const Options& options) {
    if (std::cmp_greater(bytes.size(), max_model_bytes)) {
        fail(SCONCE_ERROR_MODEL, "the model holds ", size_text(bytes.size()), ", above the limit of ",
             size_text(max_model_bytes));
    }
    StagedModel source = source_for(options);
    message::Open& open = source.open;
    open.name = "(memory)";
    choose_recipe(recipe, options, source);
    // A copy even of a lent buffer, which is the host's again on return.
    const Slice copy = source.bytes->lease(bytes.size(), Purpose::scratch);
    if (!bytes.empty()) std::memcpy(copy.bytes().data(), bytes.data(), bytes.size());
    open.file = copy.span;
    return source;
}

}  // namespace sconce
