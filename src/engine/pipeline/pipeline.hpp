#pragma once

#include <deque>

#include "execute/loaded_model.hpp"
#include "protocol/pipeline_recipe.hpp"
#include "task/definition.hpp"

namespace sconce {

/// The networks behind one model: a single one, or one for each stage of a pipeline. All are on one device.
struct Pipeline {
    std::string name;
    std::deque<LoadedModel> models;
    std::optional<PipelineRecipe> recipe;
    std::string file_sha256;  ///< Of its file.
    Settings settings;        ///< As they were asked for.

    /// For each stage, the outputs that later ones take; and for a stage that takes one, its place in that list.
    std::vector<std::vector<std::size_t>> outputs_taken;
    std::vector<std::size_t> output_place;

    /// For sconce_inspect, which describes a model however far it got.
    bool inspecting = false;
    std::optional<Error> problem;

    bool has_device() const { return !models.empty() && models[0].claim.has_value(); }
    Device& device() const { return models[0].device(); }
    std::uint32_t lanes() const;

    /// Whether every network wants its image files decoded straight to grey.
    bool decodes_gray() const;

    /// The same for the window of a DICOM file.
    bool decodes_window() const;

    /// Whether any network compares frames with a reference image.
    bool takes_reference() const;

    /// How many frames of separate requests may share a run.
    std::uint32_t shared_batch() const { return recipe || models[0].is_tiled() ? 1 : models[0].settings.batch; }

    /// That of the models, and that of the recipes.
    std::pair<std::string, std::string> hashes() const;

    /// Empty if it takes strips.
    std::string why_no_web() const;

    /// All but the description.
    message::Opened opened() const;

    /// Runs `work`, and names the stage in any error from it.
    template <class Work>
    auto in_stage(std::size_t stage, const Work& work) const try {
        return work();
    } catch (const Error& error) {
        if (!recipe) throw;
        fail(error.status(), "stage \"", recipe->stages[stage].name, "\": ", error.what());
    }
};

ItemFacts item_facts(const LoadedModel& model);
bool has_regions(const LoadedModel& model);

/// Fails unless each stage gives what the later ones take. Fills in which outputs those are.
void connect_stages(Pipeline& pipeline);

}  // namespace sconce
