#include "load/meaning.hpp"

#include <algorithm>

#include "load/box_meaning.hpp"
#include "load/map_geometry.hpp"
#include "load/score_kinds.hpp"
#include "task/outputs.hpp"

namespace sconce {
namespace {

void settle_activation(Recipe& recipe, ScoreKind kind, bool is_proven, const Tensor& tensor) {
    OutputRecipe& output = recipe.output;
    const bool activates = output.activation && output.activation != Activation::none;
    if (kind == ScoreKind::ids) {
        if (activates) {
            fail(SCONCE_ERROR_RECIPE, "the network's \"", tensor.name,
                 "\" holds class ids, which take no activation. Remove output.activation from the recipe");
        }
        output.class_ids = true;
    } else if (kind == ScoreKind::open) {
        if (!output.activation) output.expected = Expected::logits;
    } else if (kind != ScoreKind::logits) {
        if (activates) refuse_second_activation(recipe, tensor);
        if (!output.activation && !is_proven) output.expected = Expected::probabilities;
        output.activation = Activation::none;
    }
    // Rules may count on a classifier's scores adding up to 1, unless this is set.
    if (recipe.task == TaskKind::classify && output.activation == Activation::none && kind != ScoreKind::exclusive)
        output.multi_label = true;
}

std::int64_t background_label(const Recipe& recipe) {
    const auto is_background = [](const std::string& label) {
        const std::string name = lower_case(label);
        return name == "bg" || name == "background" || name == "_background_" || name == "__background__";
    };
    return std::find_if(recipe.labels.begin(), recipe.labels.end(), is_background) - recipe.labels.begin();
}

/// Gives overlapping classes a background. Where no channel is that, it is one more class, after the others.
void add_background(Recipe& recipe, std::optional<std::int64_t> channels) {
    OutputRecipe& output = recipe.output;
    if (output.background_given && output.background >= 0) return;
    if (recipe.labels.empty()) {
        output.background = static_cast<int>(channels.value_or(-1));
        return;
    }
    output.background = static_cast<int>(background_label(recipe));
    if (output.background < std::ssize(recipe.labels)) return;
    if (channels) check_labels(recipe, *channels);
    recipe.labels.emplace_back("background");
}

void settle_overlap(Recipe& recipe, ScoreKind kind, const Tensor& maps) {
    OutputRecipe& output = recipe.output;
    if (output.multi_label == true && kind == ScoreKind::exclusive) {
        fail(SCONCE_ERROR_RECIPE, "the classes in the network's \"", maps.name,
             "\" add up to 1, so they cannot overlap. Remove output.multi_label from the recipe");
    }
    if (!output.multi_label) {
        const bool has_sigmoids = output.activation == Activation::sigmoid || kind == ScoreKind::independent;
        const bool has_no_background = output.background < 0;
        const bool has_one = output.background_given || (!recipe.labels.empty() && background_label(recipe) == 0);
        if (has_sigmoids && (has_no_background || output.threshold)) {
            output.multi_label = true;
        } else if (has_sigmoids ? !has_one : !output.activation && has_no_background && output.threshold) {
            fail(SCONCE_ERROR_RECIPE, "the network's ", output_text(maps), " may mark several classes at one pixel. ",
                 multi_label_advice());
        }
    }
    if (output.multi_label != true && output.threshold.value_or(1) < 0.5F) {
        fail(SCONCE_ERROR_RECIPE, "output.threshold is ", *output.threshold, ", but in the network's ",
             output_text(maps), " the largest class wins, so a defect with that score would not be found. ",
             "Remove the threshold, or export one channel for each kind of defect and ",
             add_line(R"("multi_label": true)"));
    }
    if (output.multi_label != true) return;
    output.activation = output.activation.value_or(Activation::sigmoid);
    add_background(recipe, maps.shape[1]);
}

void settle_margins(LoadedModel& model, const Trials& trials, const MapOf& map_of) {
    std::optional<Margins>& margins = model.recipe.output.margins;
    if (!margins && model.recipe.input) margins = measure_margins(trials, map_of, !model.facts.keeps_state);
}

void settle_classes(LoadedModel& model, const Trials& trials) {
    Recipe& recipe = model.recipe;
    const MapOf scores_of = [&](const Tensors& outputs) { return class_scores(outputs, recipe, 1); };
    const Tensor scores = scores_of(trials.first());
    recipe.output.tensor = scores.name;
    check_labels(recipe, scores.shape[1]);
    const bool is_proven = kind_of(trials.source_of(scores)) != ScoreKind::open;
    settle_activation(recipe, find_kind(model, trials, scores_of), is_proven, scores);
}

void settle_masks(LoadedModel& model, const Trials& trials) {
    Recipe& recipe = model.recipe;
    OutputRecipe& output = recipe.output;
    const std::size_t index = select_output(trials.first(), recipe);
    output.tensor = trials.first()[index].name;
    if (!output.channels_last) output.channels_last = has_channels_last(recipe, trials, index);
    const MapOf map_of = [&](const Tensors& outputs) { return class_maps(outputs, recipe, 1); };
    const Tensor maps = map_of(trials.first());
    if (is_float(maps) && output.class_ids != true) {
        const bool is_stated = output.activation.has_value();
        const bool is_proven = kind_of(trials.source_of(maps)) != ScoreKind::open;
        ScoreKind kind = find_kind(model, trials, map_of);
        if (kind == ScoreKind::narrow_logits) {
            // The sigmoid of 1, and the softmax of 1 against -1, both rounded up.
            model.best_score = maps.shape[1] == 1 || output.multi_label == true ? 0.732 : 0.882;
            kind = ScoreKind::logits;
        }
        settle_activation(recipe, kind, is_proven, maps);
        // "none" alone does not say that each channel has a sigmoid.
        const bool says_nothing = is_stated && !is_proven && output.background >= 0 && !output.threshold;
        if (maps.shape[1] > 1)
            settle_overlap(recipe, says_nothing && kind == ScoreKind::independent ? ScoreKind::open : kind, maps);
    }
    settle_margins(model, trials, map_of);
}

/// A map is normalised if images fill the range from 0 to 1, or if nothing drives it beyond the 1 that it reaches.
void check_normalised(const Trials& trials, const MapOf& map_of) {
    const Spread first = trials.spread_of(map_of(trials.first()));
    Spread seen = first;
    for (const Scene scene : {Scene::patches, Scene::dark, Scene::light, Scene::far_below, Scene::far_above}) {
        if (scene == Scene::far_below && seen.fills_unit()) return;
        const Tensors outputs = seen.in_unit() ? trials.run(scene) : Tensors();
        if (!outputs.empty()) seen.add(trials.read(map_of(outputs)));
    }
    const bool is_constant = seen.lowest == first.lowest && seen.highest == first.highest;
    if (seen.in_unit() && (seen.highest > 0.98F || is_constant)) return;
    fail(SCONCE_ERROR_RECIPE, "the network's anomaly map has values ", seen.text(),
         " on made-up images, so the default threshold of 0.5 may not suit it. ", threshold_advice());
}

void settle_anomaly(LoadedModel& model, const Trials& trials) {
    Recipe& recipe = model.recipe;
    OutputRecipe& output = recipe.output;
    const std::optional<Tensor> map = anomaly_outputs(trials.first(), recipe, 1).map;
    if (!map) return;
    const MapOf map_of = [&](const Tensors& outputs) { return anomaly_outputs(outputs, recipe, 1).map.value(); };
    const ScoreKind kind = kind_of(trials.source_of(*map));
    if (!output.threshold && (output.regions || output.mask) && kind != ScoreKind::exclusive &&
        kind != ScoreKind::independent) {
        check_normalised(trials, map_of);
        output.expected = Expected::probabilities;
    }
    settle_margins(model, trials, map_of);
}

void settle_untried(LoadedModel& model) {
    Recipe& recipe = model.recipe;
    OutputRecipe& output = recipe.output;
    output.untried = true;
    const std::vector<OutputFacts>& facts = model.facts.outputs;
    ScoreKind kind = ScoreKind::open;
    for (std::size_t i = 0; i < facts.size(); ++i) {
        if (facts.size() == 1 || output.tensor == cat(i)) kind = kind_of(facts[i].source);
    }
    const bool segments = recipe.task == TaskKind::segment;
    if (recipe.task == TaskKind::anomaly && kind == ScoreKind::independent)
        output.threshold = output.threshold.value_or(0.5F);
    if ((!segments && recipe.task != TaskKind::classify) || output.class_ids == true) return;
    settle_activation(recipe, kind, true, {.name = output.tensor.empty() ? "output" : output.tensor});
    if (segments && recipe.labels.size() > 2) {
        // So many labels mean several channels, unless the network gives ids.
        if (output.multi_label || kind == ScoreKind::independent || output.activation == Activation::sigmoid)
            settle_overlap(recipe, kind, {.name = "output", .shape = {1, std::ssize(recipe.labels)}});
    } else if (output.multi_label == true) {
        output.activation = output.activation.value_or(Activation::sigmoid);
        add_background(recipe, std::nullopt);
    }
}

}  // namespace

void settle_outputs(LoadedModel& model, Stream& stream, const Tensors& outputs, const Values& /*values*/) {
    const TaskKind task = model.recipe.task;
    if (model.inputs.empty()) return settle_untried(model);
    const Trials trials(model, stream, outputs);
    if (task == TaskKind::classify) settle_classes(model, trials);
    if (task == TaskKind::segment) settle_masks(model, trials);
    if (task == TaskKind::anomaly) settle_anomaly(model, trials);
    if (task == TaskKind::detect) settle_boxes(model, trials);
    model.has_maps |= make_task(task, model.recipe, stream)->reduce(outputs, 1).size() > 1 && task != TaskKind::raw;
}

}  // namespace sconce
