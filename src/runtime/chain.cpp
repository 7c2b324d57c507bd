#include "runtime/chain.hpp"

#include <algorithm>

#include "base/sha256.hpp"
#include "runtime/description.hpp"
#include "task/outputs.hpp"

namespace sconce {
namespace {

void check_labels_exist(const Stage& stage, const Program& source) {
    const std::vector<std::string> labels = source.stage_facts("").labels;
    const std::vector<std::string_view> known(labels.begin(), labels.end());
    for (const std::string& label : stage.labels) {
        const bool is_id = !label.empty() && label.find_first_not_of("0123456789") == std::string::npos;
        if (known.empty() && !is_id)
            fail(SCONCE_ERROR_RECIPE, source.name, " has no labels, so \"", label, "\" must be a class's number");
        if (!known.empty() && std::find(known.begin(), known.end(), label) == known.end()) {
            fail(SCONCE_ERROR_RECIPE, source.name, " has no label \"", label, "\". Did you mean \"",
                 nearest(label, known), "\"?");
        }
    }
}

void check_source(const Stage& stage, const Program& source, const std::string& source_name) {
    const TaskKind task = source.recipe.task;
    const auto need = [&](bool holds, const char* what, const char* who_gives_it) {
        if (holds) return;
        fail(SCONCE_ERROR_RECIPE, "it takes ", what, " from \"", source_name, "\", which has none: that takes ",
             who_gives_it);
    };
    if (stage.take == Take::boxes) {
        need(task == TaskKind::detect, "boxes", R"(the task "detect")");
        need(!stage.as_mask || source.has_maps, "masks of boxes", "a network that gives masks");
    } else if (stage.take == Take::regions) {
        need(source.stage_facts("").has_regions, "regions", R"(the task "segment" or "anomaly", with regions on)");
    } else if (stage.take == Take::mask) {
        need(source.has_maps && task != TaskKind::detect, "a mask",
             R"(the task "segment" or "anomaly". For a detector's masks, take "boxes" with "as": "mask")");
    } else {
        need(!source.is_tiled() && !source.outputs.empty(), "a tensor",
             "a network that is not tiled, and has been warmed up");
    }
    check_labels_exist(stage, source);
}

void check_tensor_suits(const Program& program, const Tensor& given) {
    if (program.recipe_origin.empty() || program.is_tiled())
        fail(SCONCE_ERROR_RECIPE, program.name, R"( needs a recipe with its "task" and "warm_up" to take a tensor)");
    const Shape wanted = program.inputs.empty() ? given.shape : program.inputs[0].shape;
    // A network may take other heights and widths than it was warmed up with.
    if (program.inputs.size() > 1 || wanted.size() != given.shape.size() ||
        (wanted.size() > 1 && wanted[1] != given.shape[1])) {
        fail(SCONCE_ERROR_RECIPE, "it would be given \"", given.name, "\" of shape ", shape_text(given.shape), ", but ",
             program.name, " takes ", program.inputs.size() > 1 ? "several tensors" : shape_text(wanted));
    }
}

std::string sha256_of(const std::string& text) { return sha256(std::as_bytes(std::span(text))); }

}  // namespace

void connect_stages(Chain& chain) {
    const std::vector<Stage>& stages = chain.pipeline->stages;
    chain.outputs_taken.resize(stages.size());
    chain.output_place.resize(stages.size());
    for (std::size_t i = 0; i < stages.size(); ++i) {
        chain.in_stage(i, [&] {
            const Stage& stage = stages[i];
            const Program& program = chain.programs[i];
            const Program& source = chain.programs[stage.from];
            if (stage.take != Take::frame) check_source(stage, source, stages[stage.from].name);
            if (stage.take != Take::tensor) {
                if (!program.recipe.input) fail(SCONCE_ERROR_RECIPE, program.why_no_frames());
                return;
            }
            const std::size_t output = stage.tensor.empty() ? select_output(source.outputs, source.recipe)
                                                            : named_output(source.outputs, stage.tensor, "tensor");
            check_tensor_suits(program, source.outputs[output]);
            chain.output_place[i] = chain.outputs_taken[stage.from].size();
            chain.outputs_taken[stage.from].push_back(output);
        });
    }
}

std::uint32_t Chain::lanes() const {
    std::uint32_t least = settings.lanes;
    for (const Program& program : programs) least = std::min(least, program.settings.lanes);
    return least;
}

bool Chain::decodes_gray() const {
    const auto is_content = [](const Program& program) {
        return program.recipe.input && program.recipe.input->decode_gray;
    };
    return !programs.empty() && std::all_of(programs.begin(), programs.end(), is_content);
}

std::pair<std::string, std::string> Chain::hashes() const {
    if (pipeline_sha256.empty() && !programs.empty()) return {programs[0].sha256, programs[0].recipe.sha256_of_text};
    std::string models;
    std::string recipes = pipeline_sha256;
    for (const Program& program : programs) {
        models += program.sha256;
        recipes += program.recipe.sha256_of_text;
    }
    return {sha256_of(models), sha256_of(recipes)};
}

message::Opened Chain::opened() const {
    const Program& first = programs[0];
    const auto [models, recipes] = hashes();
    message::Opened opened{.lanes = lanes(),
                           .sha256 = models,
                           .description = describe(*this),
                           .why_no_frames = pipeline ? "" : first.why_no_frames(),
                           .device = device().index(),
                           .threads = first.settings.threads,
                           .recipe_sha256 = recipes,
                           .recipe_origin = pipeline ? name : first.recipe_origin,
                           .rules = pipeline ? pipeline->rules : first.recipe.rules,
                           .rules_origin = pipeline ? name : first.recipe_origin,
                           .why_no_web = pipeline ? name + " is a pipeline, and takes no strips" : first.why_no_web(),
                           .decode_gray = decodes_gray()};
    for (std::size_t i = 0; i < programs.size(); ++i)
        opened.stages.push_back(programs[i].stage_facts(pipeline ? pipeline->stages[i].name : ""));
    return opened;
}

}  // namespace sconce
