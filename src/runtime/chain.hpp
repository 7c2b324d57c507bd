#pragma once

#include <deque>

#include "recipe/pipeline.hpp"
#include "runtime/program.hpp"

namespace sconce {

/// The programs behind one model: a single one, or one for each stage of a pipeline. All are on one device.
struct Chain {
    std::string name;
    std::deque<Program> programs;
    std::optional<Pipeline> pipeline;
    std::string pipeline_sha256;  ///< Of its file.
    Settings settings;            ///< As they were asked for.

    /// For each stage, the outputs that later ones take; and for a stage that takes one, its place in that list.
    std::vector<std::vector<std::size_t>> outputs_taken;
    std::vector<std::size_t> output_place;

    /// For sconce_inspect, which describes a model however far it got.
    bool inspecting = false;
    std::optional<Error> problem;

    bool has_device() const { return !programs.empty() && programs[0].claim.has_value(); }
    Device& device() const { return programs[0].device(); }
    std::uint32_t lanes() const;

    /// Whether every network wants its image files decoded straight to grey.
    bool decodes_gray() const;

    /// How many frames of separate requests may share a run.
    std::uint32_t shared_batch() const { return pipeline || programs[0].is_tiled() ? 1 : programs[0].settings.batch; }

    /// That of the models, and that of the recipes.
    std::pair<std::string, std::string> hashes() const;
    message::Opened opened() const;

    /// Runs `work`, and names the stage in any error from it.
    template <class Work>
    auto in_stage(std::size_t stage, const Work& work) const try {
        return work();
    } catch (const Error& error) {
        if (!pipeline) throw;
        fail(error.status(), "stage \"", pipeline->stages[stage].name, "\": ", error.what());
    }
};

/// Fails unless each stage gives what the later ones take. Fills in which outputs those are.
void connect_stages(Chain& chain);

}  // namespace sconce
