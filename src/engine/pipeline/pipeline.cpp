#include "pipeline/pipeline.hpp"

#include <algorithm>
#include <set>

#include "base/sha256.hpp"
#include "task/outputs.hpp"

namespace sconce {
namespace {

/// With what opening has settled, which the recipe's text may not state.
message::StageFacts facts_for_rules(const LoadedModel& model, const std::string& stage) {
    const Recipe& recipe = model.recipe;
    const OutputRecipe& output = recipe.output;
    const ItemFacts items = item_facts(model);
    const InputRecipe input = recipe.input.value_or(InputRecipe());
    const auto word = [](int value) { return static_cast<std::uint32_t>(value); };
    const int most_items =
        recipe.task.list == SCONCE_LIST_BOXES ? output.max_boxes : (recipe.task.list == SCONCE_LIST_CLASSES ? 1 : 0);
    return {.name = stage,
            .task = recipe.task.id,
            .labels = items.labels,
            .has_regions = has_regions(model),
            .least_score = items.least_score,
            .file_labels = recipe.labels_file.empty() ? std::vector<std::string>() : recipe.labels,
            .background = output.background,
            .is_sigmoid = output.activation == Activation::sigmoid || output.multi_label == true,
            .best_score = output.best_score,
            .has_raw_scores = output.raw_scores,
            .top = word(output.top),
            .most_items = stage.empty() && !model.is_tiled() ? word(most_items) : 0,
            .min_area = word(output.min_area),
            .width = input.size_is_guessed ? 0 : word(input.width),
            .height = input.size_is_guessed ? 0 : word(input.height),
            .short_side = input.fit == Fit::crop ? word(input.short_side) : 0,
            .keypoints = items.keypoints,
            .rules = recipe.rules,
            .pixel_size = recipe.pixel_size,
            .is_tip_only = recipe.task.has(gives::anomaly) && !output.grow_threshold,
            .reference = model.reference.file};
}

void check_class_number(const std::string& label, const LoadedModel& source) {
    std::int64_t id = -1;
    std::from_chars(label.data(), label.data() + label.size(), id);
    if (id < 0 || id >= item_facts(source).classes || cat(id) != label) {
        fail(SCONCE_ERROR_RECIPE, source.name, " has no labels, so \"", label,
             "\" must be a class's number, from 0 to ", item_facts(source).classes - 1);
    }
}

/// A filter that can never match would switch off the stage, and every rule about it.
void check_filter(const Stage& stage, const LoadedModel& source) {
    const Recipe& recipe = source.recipe;
    if (!recipe.task.has(gives::anomaly) && stage.min_score > 1) {
        fail(SCONCE_ERROR_RECIPE, "its min_score is ", *stage.min_score, ", but the scores of ", source.name,
             " are at most 1, so it would never run");
    }
    const std::vector<std::string> labels = item_facts(source).labels;
    const std::multiset<std::string_view> known(labels.begin(), labels.end());
    const bool has_background =
        recipe.task.has(gives::mask) && !recipe.task.has(gives::anomaly) && recipe.output.background >= 0;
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

void check_source(const Stage& stage, const LoadedModel& source, const std::string& source_name) {
    const TaskInfo& task = source.recipe.task;
    const auto need = [&](bool holds, const char* what, const std::string& who_gives_it) {
        if (holds) return;
        fail(SCONCE_ERROR_RECIPE, "it takes ", what, " from \"", source_name, "\", which has none: that takes ",
             who_gives_it);
    };
    if (stage.take == Take::boxes) {
        need(task.list == SCONCE_LIST_BOXES, "boxes", tasks_that_list(SCONCE_LIST_BOXES));
        need(!stage.as_mask || source.has_maps, "masks of boxes", "a network that gives masks");
        need(!stage.upright || task.has(gives::rotated_boxes), "rotated boxes", tasks_that_give(gives::rotated_boxes));
    } else if (stage.take == Take::regions) {
        need(has_regions(source), "regions", tasks_that_list(SCONCE_LIST_REGIONS) + ", with regions on");
    } else if (stage.take == Take::mask) {
        need(source.has_maps && task.has(gives::mask), "a mask",
             tasks_that_give(gives::mask) + R"(. For a detector's masks, take "boxes" with "as": "mask")");
        // Opening checks the default threshold only for a map whose own mask or regions are wanted.
        const OutputRecipe& output = source.recipe.output;
        need(!task.has(gives::anomaly) || output.threshold || output.mask || output.regions, "a mask",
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
bool could_take(const LoadedModel& model, const Tensor& given) {
    const Shape& wanted = model.inputs.empty() ? given.shape : model.inputs[0].shape;
    return wanted.size() == given.shape.size() && (wanted.size() <= 1 || wanted[1] == given.shape[1]);
}

/// No task reads the outputs of a raw network, so only a name or a shape can tell which of them is meant.
std::size_t output_to_take(const Stage& stage, const LoadedModel& model, const LoadedModel& source) {
    const Tensors& outputs = source.outputs;
    if (!stage.tensor.empty()) return named_output(outputs, stage.tensor, "tensor");
    if (!source.recipe.task.has(gives::tensors))
        return static_cast<std::size_t>(&usual_output(outputs, source.recipe) - outputs.data());
    for (const char* usual : {"out", "logits"}) {
        if (const Tensor* named = output_called(outputs, usual))
            return static_cast<std::size_t>(named - outputs.data());
    }
    std::vector<std::string> suiting;
    for (const Tensor& output : outputs) {
        if (could_take(model, output)) suiting.push_back(output.name);
    }
    if (suiting.size() > 1) {
        fail(SCONCE_ERROR_RECIPE, "several outputs of ", source.name, " would suit it: ", join(suiting),
             R"(. Name one in the stage, as "tensor": ")", suiting[0], '"');
    }
    return suiting.empty() ? 0 : named_output(outputs, suiting[0], "tensor");
}

void check_tensor_suits(const LoadedModel& model, const Tensor& given) {
    if (model.recipe_origin.empty() || model.is_tiled())
        fail(SCONCE_ERROR_RECIPE, model.name, R"( needs a recipe with its "task" and "warm_up" to take a tensor)");
    if (model.inputs.size() > 1 || !could_take(model, given)) {
        fail(SCONCE_ERROR_RECIPE, "it would be given \"", given.name, "\" of shape ", shape_text(given.shape), ", but ",
             model.name, " takes ", model.inputs.size() > 1 ? "several tensors" : shape_text(model.inputs[0].shape));
    }
}

/// A reference image shows the frame as it lies, which neither a mask nor a turned crop does.
void check_reference_suits(const Pipeline& pipeline, std::size_t index) {
    if (!pipeline.models[index].takes_reference()) return;
    const std::vector<Stage>& stages = pipeline.recipe->stages;
    const auto refuse = [&](const char* what, const char* way_out) {
        fail(SCONCE_ERROR_RECIPE, pipeline.models[index].name,
             " compares the frame with a reference image, so it cannot take ", what, ". ", way_out);
    };
    if (stages[index].take == Take::mask || stages[index].as_mask)
        refuse("a mask", "Let it take boxes or regions as pixels");
    for (const Stage* stage = &stages[index]; stage->take != Take::frame; stage = &stages[stage->from]) {
        if (stage->take == Take::boxes && stage->upright != Upright::no &&
            pipeline.models[stage->from].recipe.task.has(gives::rotated_boxes))
            refuse("a crop that is turned upright", R"(Give the stage that takes the rotated boxes "upright": false)");
    }
}

std::string sha256_of(const std::string& text) { return sha256(std::as_bytes(std::span(text))); }

}  // namespace

ItemFacts item_facts(const LoadedModel& model) {
    ItemFacts facts{model.recipe.labels};
    if (const auto describe = definition_of(model.recipe.task).describe) describe(model.recipe, model.outputs, facts);
    return facts;
}

bool has_regions(const LoadedModel& model) {
    return model.recipe.task.list == SCONCE_LIST_REGIONS && model.has_maps && model.recipe.output.regions;
}

void connect_stages(Pipeline& pipeline) {
    const std::vector<Stage>& stages = pipeline.recipe->stages;
    pipeline.outputs_taken.resize(stages.size());
    pipeline.output_place.resize(stages.size());
    for (std::size_t i = 0; i < stages.size(); ++i) {
        pipeline.in_stage(i, [&] {
            const Stage& stage = stages[i];
            const LoadedModel& model = pipeline.models[i];
            const LoadedModel& source = pipeline.models[stage.from];
            if (stage.take != Take::frame) check_source(stage, source, stages[stage.from].name);
            if (stage.take != Take::tensor) {
                if (!model.recipe.input) fail(SCONCE_ERROR_RECIPE, model.why_no_frames());
                check_reference_suits(pipeline, i);
                return;
            }
            const std::size_t output = output_to_take(stage, model, source);
            check_tensor_suits(model, source.outputs[output]);
            pipeline.output_place[i] = pipeline.outputs_taken[stage.from].size();
            pipeline.outputs_taken[stage.from].push_back(output);
        });
    }
}

std::uint32_t Pipeline::lanes() const {
    std::uint32_t least = settings.lanes;
    for (const LoadedModel& model : models) least = std::min(least, model.settings.lanes);
    return least;
}

bool Pipeline::decodes_gray() const {
    const auto is_content = [](const LoadedModel& model) {
        return model.recipe.input && model.recipe.input->decode_gray;
    };
    return !models.empty() && std::all_of(models.begin(), models.end(), is_content);
}

std::pair<std::string, std::string> Pipeline::hashes() const {
    if (file_sha256.empty() && !models.empty()) return {models[0].sha256, models[0].recipe.sha256_of_text};
    std::string of_models;
    std::string recipes = file_sha256;
    for (const LoadedModel& model : models) {
        of_models += model.sha256;
        recipes += model.recipe.sha256_of_text;
    }
    return {sha256_of(of_models), sha256_of(recipes)};
}

bool Pipeline::decodes_window() const {
    return std::ranges::any_of(
        models, [](const LoadedModel& model) { return model.recipe.input && model.recipe.input->decode_window; });
}

bool Pipeline::takes_reference() const { return std::ranges::any_of(models, &LoadedModel::takes_reference); }

std::string Pipeline::why_no_web() const {
    return recipe ? name + " is a pipeline, and takes no strips" : models[0].why_no_web();
}

message::Opened Pipeline::opened() const {
    const LoadedModel& first = models[0];
    const auto [of_models, of_recipes] = hashes();
    message::Opened opened{
        .lanes = lanes(),
        .sha256 = of_models,
        .why_no_frames = recipe ? "" : first.why_no_frames(),
        .device = device().index(),
        .threads = first.settings.threads,
        .recipe_sha256 = of_recipes,
        .recipe_origin = recipe ? name : first.recipe_origin,
        .rules = recipe ? recipe->rules : first.recipe.rules,
        .rules_origin = recipe ? name : first.recipe_origin,
        .why_no_web = why_no_web(),
        .decode_gray = decodes_gray(),
        .decode_window = decodes_window(),
        .assumes_16_bits = std::any_of(models.begin(), models.end(),
                                       [](const LoadedModel& one) {
                                           const std::optional<InputRecipe>& input = one.recipe.input;
                                           return input && input->scale == Scale::depth && input->significant_bits == 0;
                                       }),
        .uploads = !device().shares_host_memory(),
        .resizes_once = !recipe && first.recipe.input && !first.is_tiled() && !first.takes_reference()};
    for (std::size_t i = 0; i < models.size(); ++i)
        opened.stages.push_back(facts_for_rules(models[i], recipe ? recipe->stages[i].name : ""));
    return opened;
}

}  // namespace sconce
