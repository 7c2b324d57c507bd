#include "runtime/chain.hpp"

#include <algorithm>
#include <set>

#include "base/sha256.hpp"
#include "runtime/description.hpp"
#include "task/layouts.hpp"
#include "task/outputs.hpp"

namespace sconce {
namespace {

/// How many classes a detector's or a segmenter's items can have, if its outputs tell.
std::int64_t most_classes(const Program& program) {
    const Recipe& recipe = program.recipe;
    if (program.outputs.empty()) return max_classes;
    if (recipe.task == TaskKind::detect) {
        const std::int64_t count = class_count(read_head(program.outputs, recipe, 1));
        return count > 0 ? count : max_classes;
    }
    const Tensor maps = class_maps(program.outputs, recipe, 1);
    const bool holds_ids = !is_float(maps) || recipe.output.class_ids.value_or(false);
    return holds_ids ? max_classes : std::max<std::int64_t>(maps.shape[1], 2);
}

/// With what opening has settled, which the recipe's text may not state.
message::StageFacts facts_for_rules(const Program& program, const std::string& stage) {
    constexpr float usual_threshold = 0.5F;
    const Recipe& recipe = program.recipe;
    const OutputRecipe& output = recipe.output;
    const bool overlaps = output.multi_label.value_or(false);
    message::StageFacts facts = program.stage_facts(stage);
    facts.background = output.background;
    facts.is_sigmoid = output.activation == Activation::sigmoid || overlaps;
    // Plain boxes without a class all have the first label.
    if (recipe.task == TaskKind::detect && facts.labels.size() > 1 && most_classes(program) == 1)
        facts.labels.resize(1);
    const bool has_threshold = output.threshold || overlaps || recipe.labels.size() == 1;
    if (recipe.task == TaskKind::anomaly || (recipe.task == TaskKind::segment && has_threshold))
        facts.least_score = output.threshold.value_or(usual_threshold);
    return facts;
}

void check_class_number(const std::string& label, const Program& source) {
    std::int64_t id = -1;
    std::from_chars(label.data(), label.data() + label.size(), id);
    if (id < 0 || id >= most_classes(source) || cat(id) != label) {
        fail(SCONCE_ERROR_RECIPE, source.name, " has no labels, so \"", label,
             "\" must be a class's number, from 0 to ", most_classes(source) - 1);
    }
}

/// A filter that can never match would switch off the stage, and every rule about it.
void check_filter(const Stage& stage, const Program& source) {
    const Recipe& recipe = source.recipe;
    if (recipe.task != TaskKind::anomaly && stage.min_score > 1) {
        fail(SCONCE_ERROR_RECIPE, "its min_score is ", *stage.min_score, ", but the scores of ", source.name,
             " are at most 1, so it would never run");
    }
    const std::vector<std::string> labels = facts_for_rules(source, "").labels;
    const std::multiset<std::string_view> known(labels.begin(), labels.end());
    const bool has_background = recipe.task == TaskKind::segment && recipe.output.background >= 0;
    // A single label is that of class 1.
    const bool is_named = has_background && (labels.size() != 1 || recipe.output.background == 1);
    for (const std::string& label : stage.labels) {
        if (known.empty()) {
            check_class_number(label, source);
        } else if (!known.contains(label)) {
            fail(SCONCE_ERROR_RECIPE, source.name, " has no label \"", label, "\". Did you mean \"",
                 nearest(label, std::vector(known.begin(), known.end())), "\"?");
        }
        if (is_named && label == label_of(recipe, recipe.output.background) && known.count(label) <= 1) {
            fail(SCONCE_ERROR_RECIPE, '"', label, "\" is the background of ", source.name,
                 ", which makes no regions and is never shown. Take it out of the stage's labels");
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
        // Opening checks the default threshold only for a map whose own mask or regions are wanted.
        const OutputRecipe& output = source.recipe.output;
        need(task != TaskKind::anomaly || output.threshold || output.mask || output.regions, "a mask",
             "an output.threshold in its recipe");
        // Without them there is only the best class of each pixel, which may hide the one that is wanted.
        need(stage.labels.empty() || output.regions || !output.multi_label.value_or(false),
             "the masks of single classes", "a multi-label segmenter with regions on");
    } else {
        need(!source.is_tiled() && !source.outputs.empty(), "a tensor",
             "a network that is not tiled, and has been warmed up");
    }
    check_filter(stage, source);
}

/// A network may take other heights and widths than it was warmed up with.
bool could_take(const Program& program, const Tensor& given) {
    const Shape& wanted = program.inputs.empty() ? given.shape : program.inputs[0].shape;
    return wanted.size() == given.shape.size() && (wanted.size() <= 1 || wanted[1] == given.shape[1]);
}

/// No task reads the outputs of a raw network, so only a name or a shape can tell which of them is meant.
std::size_t output_to_take(const Stage& stage, const Program& program, const Program& source) {
    const Tensors& outputs = source.outputs;
    if (!stage.tensor.empty()) return named_output(outputs, stage.tensor, "tensor");
    if (source.recipe.task != TaskKind::raw) return select_output(outputs, source.recipe);
    for (const char* usual : {"out", "logits"}) {
        if (const Tensor* named = output_called(outputs, usual))
            return static_cast<std::size_t>(named - outputs.data());
    }
    std::vector<std::string> suiting;
    for (const Tensor& output : outputs) {
        if (could_take(program, output)) suiting.push_back(output.name);
    }
    if (suiting.size() > 1) {
        fail(SCONCE_ERROR_RECIPE, "several outputs of ", source.name, " would suit it: ", join(suiting),
             R"(. Name one in the stage, as "tensor": ")", suiting[0], '"');
    }
    return suiting.empty() ? 0 : named_output(outputs, suiting[0], "tensor");
}

void check_tensor_suits(const Program& program, const Tensor& given) {
    if (program.recipe_origin.empty() || program.is_tiled())
        fail(SCONCE_ERROR_RECIPE, program.name, R"( needs a recipe with its "task" and "warm_up" to take a tensor)");
    if (program.inputs.size() > 1 || !could_take(program, given)) {
        fail(SCONCE_ERROR_RECIPE, "it would be given \"", given.name, "\" of shape ", shape_text(given.shape), ", but ",
             program.name, " takes ",
             program.inputs.size() > 1 ? "several tensors" : shape_text(program.inputs[0].shape));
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
            const std::size_t output = output_to_take(stage, program, source);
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
                           .decode_gray = decodes_gray(),
                           .assumes_16_bits = std::any_of(programs.begin(), programs.end(), [](const Program& one) {
                               const std::optional<InputRecipe>& input = one.recipe.input;
                               return input && input->scale == Scale::depth && input->significant_bits == 0;
                           })};
    for (std::size_t i = 0; i < programs.size(); ++i)
        opened.stages.push_back(facts_for_rules(programs[i], pipeline ? pipeline->stages[i].name : ""));
    return opened;
}

}  // namespace sconce
