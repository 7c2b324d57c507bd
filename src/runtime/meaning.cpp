#include "runtime/meaning.hpp"

#include <algorithm>

#include "runtime/box_meaning.hpp"
#include "runtime/map_geometry.hpp"
#include "task/outputs.hpp"

namespace sconce {
namespace {

/// `exclusive` probabilities add up to 1, and `independent` ones need not. What is `open` may be anything.
enum class Kind { logits, exclusive, independent, ids, open };

/// What the graph proves.
Kind kind_of(Source source) {
    switch (source) {
        case Source::linear:
        case Source::log_softmax:
            return Kind::logits;
        case Source::softmax:
            return Kind::exclusive;
        case Source::sigmoid:
            return Kind::independent;
        default:
            return source == Source::argmax ? Kind::ids : Kind::open;
    }
}

/// Finds what a classifier's scores or a segmenter's maps are.
class Scores {
public:
    Scores(const Program& program, const Trials& trials, MapOf view)
        : recipe_(program.recipe),
          half_(program.settings.half),
          trials_(trials),
          view_(std::move(view)),
          tensor_(view_(trials.first())),
          channels_(tensor_.shape[1]),
          source_(trials.source_of(tensor_)),
          may_be_ids_(recipe_.task == TaskKind::segment && channels_ == 1 && recipe_.output.class_ids != false) {}

    const Tensor& tensor() const { return tensor_; }
    bool is_proven() const { return kind_of(source_) != Kind::open; }

    Kind kind() {
        const Kind proven = kind_of(source_);
        if (proven == Kind::ids && !may_be_ids_) refuse("holds class ids, but the task needs a score for each class");
        if (proven != Kind::logits && proven != Kind::open) return proven;
        add(tensor_);
        if (proven == Kind::open && channels_ > 1 && adds_up_always()) return Kind::exclusive;
        if (const std::optional<Activation> stated = recipe_.output.activation) {
            if (stated == Activation::none) return without_activation();
            return Kind::logits;
        }
        if (seen_.count == 0) return Kind::open;
        return by_range();
    }

private:
    void add(const Tensor& tensor) {
        const std::vector<float> values = trials_.read(tensor);
        seen_.add(values);
        const std::int64_t inner = std::ssize(values) / channels_;
        adds_up_ = adds_up_ && seen_.within(-0.25F, 1.25F) && adds_up(values, channels_, inner, 1, half_);
        is_percent_ = is_percent_ && seen_.lowest >= 0 && adds_up(values, channels_, inner, 100, half_);
    }

    void add(Scene scene) {
        if (std::find(tried_.begin(), tried_.end(), scene) != tried_.end()) return;
        tried_.push_back(scene);
        if (const Tensors outputs = trials_.run(scene); !outputs.empty()) add(view_(outputs));
    }

    bool adds_up_always() {
        if (recipe_.output.activation == Activation::none) return adds_up_;
        for (const Scene scene : {Scene::ramps, Scene::patches}) {
            if (adds_up_ || is_percent_) add(scene);
        }
        if (is_percent_ && !recipe_.output.activation)
            refuse(cat("adds up to 100. To have its values as they are, ", add_line(R"("activation": "none")")));
        return adds_up_;
    }

    bool are_whole() const { return may_be_ids_ && source_ == Source::unknown && seen_.whole && seen_.lowest >= 0; }

    Kind without_activation() const {
        if (are_whole() && (seen_.highest > 1 || recipe_.labels.size() > 2) && fit_the_labels()) return Kind::ids;
        const bool scores_regions = recipe_.task == TaskKind::segment && recipe_.output.regions;
        if (scores_regions && kind_of(source_) == Kind::logits && !seen_.in_unit()) {
            refuse(cat("holds logits ", seen_.text(),
                       R"(, which "activation": "none" would take for the regions' probabilities. )",
                       "Remove output.activation from the recipe"));
        }
        return Kind::independent;
    }

    bool fit_the_labels() const {
        if (recipe_.labels.empty()) return seen_.has_one && seen_.highest < max_classes;
        return seen_.highest < static_cast<float>(std::max<std::size_t>(recipe_.labels.size(), 2));
    }

    /// Probabilities stay between 0 and 1 whatever the picture. Logits leave that range for some picture.
    Kind by_range() {
        for (const Scene scene : {Scene::ramps, Scene::patches}) {
            if (seen_.in_unit() || are_whole()) add(scene);
        }
        if (channels_ == 1) {
            for (const Scene scene : {Scene::dark, Scene::light}) {
                if (seen_.in_unit() && !(are_whole() && seen_.highest > 0)) add(scene);
            }
            if (are_whole() && seen_.highest > 0) return whole_numbers();
            // A sigmoid would put every image's value above 0.5.
            if (source_ == Source::unknown && seen_.fills_unit()) return Kind::independent;
        }
        for (const Scene scene : {Scene::far_below, Scene::far_above}) {
            if (seen_.in_unit()) add(scene);
        }
        if (!seen_.in_unit()) return Kind::logits;
        if (recipe_.task == TaskKind::classify && channels_ > 1 && seen_.within(0, 0)) return Kind::open;
        if (is_proven() != seen_.fills_unit()) return is_proven() ? Kind::logits : Kind::independent;
        refuse(cat("has values ", seen_.text(), " in every trial, and its graph does not show what they are. ",
                   activation_advice(channels_),
                   are_whole() ? cat(". If they are class ids, ", add_line(R"("class_ids": true)")) : ""));
    }

    Kind whole_numbers() const {
        if (fit_the_labels()) return Kind::ids;
        if (!seen_.has_one && !recipe_.labels.empty() && recipe_.labels.size() <= 2) return Kind::logits;
        refuse(cat("has only whole numbers, ", seen_.text(), ". If they are class ids, give a label for each and ",
                   add_line(R"("class_ids": true)"), ". If they are logits, ", add_line(R"("activation": "sigmoid")")));
    }

    [[noreturn]] void refuse(const std::string& text) const {
        fail(SCONCE_ERROR_RECIPE, "the network's \"", tensor_.name, "\" ", text);
    }

    const Recipe& recipe_;
    bool half_;
    const Trials& trials_;
    MapOf view_;
    Tensor tensor_;
    std::int64_t channels_;
    Source source_;
    bool may_be_ids_;

    Spread seen_;
    bool adds_up_ = true, is_percent_ = true;
    std::vector<Scene> tried_;
};

void settle_activation(Recipe& recipe, Kind kind, bool is_proven, const Tensor& tensor) {
    OutputRecipe& output = recipe.output;
    const bool activates = output.activation && output.activation != Activation::none;
    if (kind == Kind::ids) {
        if (activates) {
            fail(SCONCE_ERROR_RECIPE, "the network's \"", tensor.name,
                 "\" holds class ids, which take no activation. Remove output.activation from the recipe");
        }
        output.class_ids = true;
    } else if (kind == Kind::open) {
        if (!output.activation) output.expected = Expected::logits;
    } else if (kind != Kind::logits) {
        if (activates) refuse_second_activation(recipe, tensor);
        if (!output.activation && !is_proven) output.expected = Expected::probabilities;
        output.activation = Activation::none;
    }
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

void settle_overlap(Recipe& recipe, Kind kind, const Tensor& maps) {
    OutputRecipe& output = recipe.output;
    if (output.multi_label == true && kind == Kind::exclusive) {
        fail(SCONCE_ERROR_RECIPE, "the classes in the network's \"", maps.name,
             "\" add up to 1, so they cannot overlap. Remove output.multi_label from the recipe");
    }
    if (!output.multi_label) {
        const bool has_sigmoids = output.activation == Activation::sigmoid || kind == Kind::independent;
        const bool has_no_background = output.background < 0;
        const bool has_one = output.background_given || (!recipe.labels.empty() && background_label(recipe) == 0);
        if (has_sigmoids && (has_no_background || output.threshold)) {
            output.multi_label = true;
        } else if (has_sigmoids ? !has_one : !output.activation && has_no_background && output.threshold) {
            fail(SCONCE_ERROR_RECIPE, "the network's ", output_text(maps), " may mark several classes at one pixel. ",
                 multi_label_advice());
        }
    }
    if (output.multi_label != true) return;
    output.activation = output.activation.value_or(Activation::sigmoid);
    add_background(recipe, maps.shape[1]);
}

void settle_margins(Program& program, const Trials& trials, const MapOf& map_of) {
    std::optional<Margins>& margins = program.recipe.output.margins;
    if (!margins && program.recipe.input) margins = measure_margins(trials, map_of, !program.facts.keeps_state);
}

void settle_classes(Program& program, const Trials& trials) {
    Recipe& recipe = program.recipe;
    Scores scores(program, trials, [&](const Tensors& outputs) { return class_scores(outputs, recipe, 1); });
    recipe.output.tensor = scores.tensor().name;
    check_labels(recipe, scores.tensor().shape[1]);
    settle_activation(recipe, scores.kind(), scores.is_proven(), scores.tensor());
}

void settle_masks(Program& program, const Trials& trials) {
    Recipe& recipe = program.recipe;
    OutputRecipe& output = recipe.output;
    const std::size_t index = select_output(trials.first(), recipe);
    output.tensor = trials.first()[index].name;
    if (!output.channels_last) output.channels_last = has_channels_last(recipe, trials, index);
    const MapOf map_of = [&](const Tensors& outputs) { return class_maps(outputs, recipe, 1); };
    Scores scores(program, trials, map_of);
    const Tensor& maps = scores.tensor();
    if (is_float(maps) && output.class_ids != true) {
        const bool is_stated = output.activation.has_value();
        const Kind kind = scores.kind();
        settle_activation(recipe, kind, scores.is_proven(), maps);
        // "none" alone does not say that each channel has a sigmoid.
        const bool says_nothing = is_stated && !scores.is_proven() && output.background >= 0 && !output.threshold;
        if (maps.shape[1] > 1)
            settle_overlap(recipe, says_nothing && kind == Kind::independent ? Kind::open : kind, maps);
    }
    settle_margins(program, trials, map_of);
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

void settle_anomaly(Program& program, const Trials& trials) {
    Recipe& recipe = program.recipe;
    OutputRecipe& output = recipe.output;
    const std::optional<Tensor> map = anomaly_outputs(trials.first(), recipe, 1).map;
    if (!map) return;
    const MapOf map_of = [&](const Tensors& outputs) { return anomaly_outputs(outputs, recipe, 1).map.value(); };
    const Kind kind = kind_of(trials.source_of(*map));
    if (!output.threshold && (output.regions || output.mask) && kind != Kind::exclusive && kind != Kind::independent) {
        check_normalised(trials, map_of);
        output.expected = Expected::probabilities;
    }
    settle_margins(program, trials, map_of);
}

void settle_untried(Program& program) {
    Recipe& recipe = program.recipe;
    OutputRecipe& output = recipe.output;
    output.untried = true;
    const std::vector<OutputFacts>& facts = program.facts.outputs;
    Kind kind = Kind::open;
    for (std::size_t i = 0; i < facts.size(); ++i) {
        if (facts.size() == 1 || output.tensor == cat(i)) kind = kind_of(facts[i].source);
    }
    const bool segments = recipe.task == TaskKind::segment;
    if (recipe.task == TaskKind::anomaly && kind == Kind::independent)
        output.threshold = output.threshold.value_or(0.5F);
    if ((!segments && recipe.task != TaskKind::classify) || output.class_ids == true) return;
    settle_activation(recipe, kind, true, {.name = output.tensor.empty() ? "output" : output.tensor});
    if (segments && recipe.labels.size() > 2) {
        // So many labels mean several channels, unless the network gives ids.
        if (output.multi_label || kind == Kind::independent || output.activation == Activation::sigmoid)
            settle_overlap(recipe, kind, {.name = "output", .shape = {1, std::ssize(recipe.labels)}});
    } else if (output.multi_label == true) {
        output.activation = output.activation.value_or(Activation::sigmoid);
        add_background(recipe, std::nullopt);
    }
}

}  // namespace

void settle_outputs(Program& program, Stream& stream, const Tensors& outputs, const Values& /*values*/) {
    const TaskKind task = program.recipe.task;
    if (program.inputs.empty()) return settle_untried(program);
    const Trials trials(program, stream, outputs);
    if (task == TaskKind::classify) settle_classes(program, trials);
    if (task == TaskKind::segment) settle_masks(program, trials);
    if (task == TaskKind::anomaly) settle_anomaly(program, trials);
    if (task == TaskKind::detect) settle_boxes(program, trials);
    program.has_maps |= make_task(task, program.recipe, stream)->reduce(outputs, 1).size() > 1 && task != TaskKind::raw;
}

}  // namespace sconce
