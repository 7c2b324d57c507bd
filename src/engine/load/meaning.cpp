#include "load/meaning.hpp"

#include <algorithm>

#include "task/definition.hpp"
#include "task/outputs.hpp"

namespace sconce {
namespace {

/// Squares of dark, middling and light levels, which differ between the channels.
float patch_level(std::int64_t x, std::int64_t y, std::int64_t channel) {
    const auto patch = static_cast<std::uint32_t>(x / 16 * 73 + y / 16 * 1021 + channel * 17 + 1);
    return static_cast<float>(8 + (patch * patch * 2654435761U >> 16) % 3 * 119);
}

/// None is wholly black or white, which a network may take for a camera's fault.
float level_of(ProbeImage scene, std::int64_t x, std::int64_t y, std::int64_t channel) {
    constexpr float far_out = 64;
    switch (scene) {
        case ProbeImage::ramps:
            return probe_level(x, y, channel, probe_seed + 6);
        case ProbeImage::patches:
            return patch_level(x, y, channel);
        case ProbeImage::dark:
            return 1;
        case ProbeImage::light:
            return 254;
        default:
            return patch_level(x, y, channel) * (scene == ProbeImage::far_below ? -far_out : far_out);
    }
}

ScoreKind kind_of(OutputFacts::Source source) {
    using Source = OutputFacts::Source;
    if (source == Source::linear || source == Source::log_softmax) return ScoreKind::logits;
    if (source == Source::softmax) return ScoreKind::exclusive;
    if (source == Source::sigmoid) return ScoreKind::independent;
    return source == Source::argmax ? ScoreKind::ids : ScoreKind::open;
}

/// Of the output that a task reads, where the network could not be run.
ScoreKind proven_main_kind(const LoadedModel& model) {
    const std::vector<OutputFacts>& facts = model.facts.outputs;
    for (std::size_t i = 0; i < facts.size(); ++i) {
        if (facts.size() == 1 || model.recipe.output.tensor == cat(i)) return kind_of(facts[i].source);
    }
    return ScoreKind::open;
}

}  // namespace

ModelProber::ModelProber(const LoadedModel& model, Stream& stream, const Tensors& outputs)
    : model_(model), stream_(stream) {
    first = outputs;
    half = model.settings.half;
    keeps_state = model.facts.keeps_state;
    if (!model.recipe.input) return;
    width = model.inputs[0].shape[3];
    height = model.inputs[0].shape[2];
}

Tensors ModelProber::run(ProbeImage scene) const {
    return run([scene](auto x, auto y, auto channel) { return level_of(scene, x, y, channel); }, width, height);
}

Tensors ModelProber::run(const PixelLevels& levels, std::int64_t columns, std::int64_t rows) const {
    try {
        const Tensors inputs = model_.recipe.input ? Tensors{model_.allocate_images(stream_, 1, columns, rows)}
                                                   : allocate_probe(model_, stream_, 1);
        fill_probe(model_, stream_, inputs, levels);
        Tensors outputs = model_.network->run(inputs, model_.form());
        const auto alike = [](const Tensor& a, const Tensor& b) {
            return a.name == b.name && a.shape.size() == b.shape.size();
        };
        if (std::equal(outputs.begin(), outputs.end(), first.begin(), first.end(), alike)) return outputs;
    } catch (...) {
        // A sound network may refuse a strange picture, or have no memory for a larger one.
        if (model_.device().is_lost()) throw;
    }
    return {};
}

std::vector<float> ModelProber::read(const Tensor& tensor) const {
    if (tensor.shape.empty() || dense_bytes(tensor.type, tensor.shape) == 0) return {};
    return std::move(read_values({tensor}).at(0));
}

ScoreKind ModelProber::proven_kind(const Tensor& part) const {
    const std::vector<OutputFacts>& facts = model_.facts.outputs;
    if (facts.size() != first.size() || part.shape.empty()) return ScoreKind::open;
    return kind_of(facts[named_output(first, part.name, "tensor")].source);
}

void settle_outputs(LoadedModel& model, Stream& stream, const Tensors& outputs) {
    Recipe& recipe = model.recipe;
    const TaskDefinition& task = definition_of(recipe.task);
    // An anomaly network may give only a score, and a detector only boxes.
    model.has_maps = recipe.task.has(gives::probabilities);
    if (model.inputs.empty()) {
        recipe.output.untried = true;
        if (task.settle_untried != nullptr) task.settle_untried(recipe, proven_main_kind(model));
        return;
    }
    if (task.settle != nullptr) task.settle(recipe, ModelProber(model, stream, outputs));
    const Tensors reduced = task.make(recipe, stream)->reduce(outputs, 1);
    model.has_maps |= recipe.task.has(gives::mask | gives::box_masks) && reduced.size() > 1;
}

}  // namespace sconce
