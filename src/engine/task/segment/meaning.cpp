#include "task/segment/meaning.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "task/map_geometry.hpp"
#include "task/outputs.hpp"
#include "task/score_kinds.hpp"

namespace sconce {
namespace {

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

const Tensor& maps_output(const Tensors& outputs, const Recipe& recipe) {
    const auto suits = [](const Tensor& output) { return output.shape.size() == 3 || output.shape.size() == 4; };
    const auto has_the_labels = [labels = std::ssize(recipe.labels)](const Tensor& output) {
        // One channel may hold ids, of any number of classes.
        if (labels == 0 || output.shape.size() == 3 || output.shape[1] == 1) return true;
        return output.shape[1] == labels || output.shape[3] == labels;
    };
    return main_output(outputs, main_role(recipe, suits, has_the_labels));
}

}  // namespace

Tensor class_maps(const Tensors& outputs, const Recipe& recipe, int batch) {
    const Tensor& output = maps_output(outputs, recipe);
    Tensor maps = output;
    // A network that takes one image without a dimension for the images answers in the same way.
    if (batch == 1 && maps.shape.size() == 2) maps = maps.with_axis(0);
    if (maps.shape.size() == 3) maps = maps.with_axis(batch == 1 ? 0 : 1);
    if (maps.shape.size() == 4 && recipe.output.channels_last == true) maps = channels_to_front(maps);
    const Shape& shape = maps.shape;
    const bool ids = !is_float(maps) || recipe.output.class_ids == true;
    if (shape.size() != 4 || shape[0] != batch || shape[1] > (ids ? 1 : max_classes) || count_of(maps) == 0 ||
        (output.shape.size() == 2 && shape[2] == 1)) {
        refuse_output(output, recipe,
                      "logits of shape [images, classes, height, width], or ids of [images, height, width]");
    }
    return maps;
}

void settle_masks(Recipe& recipe, const Prober& prober) {
    OutputRecipe& output = recipe.output;
    const auto index = static_cast<std::size_t>(&maps_output(prober.first, recipe) - prober.first.data());
    output.tensor = prober.first[index].name;
    if (!output.channels_last) output.channels_last = has_channels_last(recipe, prober, index);
    const MapOf map_of = [&](const Tensors& outputs) { return class_maps(outputs, recipe, 1); };
    const Tensor maps = map_of(prober.first);
    if (is_float(maps) && output.class_ids != true) {
        const bool is_stated = output.activation.has_value();
        const bool is_proven = prober.proven_kind(maps) != ScoreKind::open;
        ScoreKind kind = find_kind(recipe, prober, map_of);
        if (kind == ScoreKind::narrow_logits) {
            // The sigmoid of 1, and the softmax of 1 against -1, both rounded up.
            output.best_score = maps.shape[1] == 1 || output.multi_label == true ? 0.732 : 0.882;
            kind = ScoreKind::logits;
        }
        settle_activation(recipe, kind, is_proven, maps);
        // "none" alone does not say that each channel has a sigmoid.
        const bool says_nothing = is_stated && !is_proven && output.background >= 0 && !output.threshold;
        if (maps.shape[1] > 1)
            settle_overlap(recipe, says_nothing && kind == ScoreKind::independent ? ScoreKind::open : kind, maps);
    }
    settle_margins(recipe, prober, map_of);
}

void settle_untried_masks(Recipe& recipe, ScoreKind proven) {
    OutputRecipe& output = recipe.output;
    if (output.class_ids == true) return;
    settle_activation(recipe, proven, true, {.name = output.tensor.empty() ? "output" : output.tensor});
    if (recipe.labels.size() > 2) {
        // So many labels mean several channels, unless the network gives ids.
        if (output.multi_label || proven == ScoreKind::independent || output.activation == Activation::sigmoid)
            settle_overlap(recipe, proven, {.name = "output", .shape = {1, std::ssize(recipe.labels)}});
    } else if (output.multi_label == true) {
        output.activation = output.activation.value_or(Activation::sigmoid);
        add_background(recipe, std::nullopt);
    }
}

std::string multi_label_advice() {
    return cat("If each channel is a class that is judged by itself, ", add_line(R"("multi_label": true)"),
               ". If the largest channel wins, and the first is the background, ", add_line(R"("multi_label": false)"));
}

}  // namespace sconce
