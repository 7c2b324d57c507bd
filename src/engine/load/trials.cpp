#include "load/trials.hpp"

#include <algorithm>

#include "task/outputs.hpp"

namespace sconce {
namespace {

/// Squares of dark, middling and light levels, which differ between the channels.
float patch_level(std::int64_t x, std::int64_t y, std::int64_t channel) {
    const auto patch = static_cast<std::uint32_t>(x / 16 * 73 + y / 16 * 1021 + channel * 17 + 1);
    return static_cast<float>(8 + (patch * patch * 2654435761U >> 16) % 3 * 119);
}

/// None is wholly black or white, which a network may take for a camera's fault.
float level_of(Scene scene, std::int64_t x, std::int64_t y, std::int64_t channel) {
    constexpr float far_out = 64;
    switch (scene) {
        case Scene::ramps:
            return probe_level(x, y, channel, probe_seed + 6);
        case Scene::patches:
            return patch_level(x, y, channel);
        case Scene::dark:
            return 1;
        case Scene::light:
            return 254;
        default:
            return patch_level(x, y, channel) * (scene == Scene::far_below ? -far_out : far_out);
    }
}

}  // namespace

void Spread::add(std::span<const float> values) {
    for (const float value : values) {
        if (!(value < INFINITY)) continue;
        lowest = std::min(lowest, value);
        highest = std::max(highest, value);
        whole = whole && value == std::floor(value);
        has_one = has_one || value == 1;
        ++count;
    }
}

std::string Spread::text() const { return cat("from ", rounded(lowest), " to ", rounded(highest)); }

bool adds_up(std::span<const float> values, std::int64_t channels, std::int64_t inner, double total, bool half) {
    for (std::int64_t point = 0; point < std::ssize(values) / channels; ++point) {
        const float* first = values.data() + point / inner * channels * inner + point % inner;
        double sum = 0;
        for (std::int64_t channel = 0; channel < channels; ++channel) sum += first[channel * inner];
        if (!(std::abs(sum - total) <= total * (half ? 1e-2 : 1e-3))) return false;
    }
    return !values.empty();
}

Tensors Trials::run(Scene scene) const {
    return run([scene](auto x, auto y, auto channel) { return level_of(scene, x, y, channel); }, width(), height());
}

Tensors Trials::run(const ProbeLevels& levels, std::int64_t width, std::int64_t height) const {
    try {
        const Tensors inputs = model_.recipe.input ? Tensors{model_.allocate_images(stream_, 1, width, height)}
                                                   : allocate_probe(model_, stream_, 1);
        fill_probe(model_, stream_, inputs, levels);
        Tensors outputs = model_.network->run(inputs, model_.form());
        const auto alike = [](const Tensor& a, const Tensor& b) {
            return a.name == b.name && a.shape.size() == b.shape.size();
        };
        if (std::equal(outputs.begin(), outputs.end(), first_.begin(), first_.end(), alike)) return outputs;
    } catch (...) {
        // A sound network may refuse a strange picture, or have no memory for a larger one.
        if (model_.device().is_lost()) throw;
    }
    return {};
}

std::vector<float> Trials::read(const Tensor& tensor) const {
    if (tensor.shape.empty() || dense_bytes(tensor.type, tensor.shape) == 0) return {};
    return std::move(read_values({tensor}).at(0));
}

Spread Trials::spread_of(const Tensor& tensor) const {
    Spread spread;
    spread.add(read(tensor));
    return spread;
}

Source Trials::source_of(const Tensor& part) const {
    const std::vector<OutputFacts>& facts = model_.facts.outputs;
    if (facts.size() != first_.size() || part.shape.empty()) return Source::unknown;
    return facts[named_output(first_, part.name, "tensor")].source;
}

void refuse_second_activation(const Recipe& recipe, const Tensor& output) {
    fail(SCONCE_ERROR_RECIPE, "the network's \"", output.name,
         "\" holds probabilities already, and output.activation would apply ",
         recipe.output.activation == Activation::softmax ? "softmax" : "a sigmoid",
         R"( to them. Change it in the recipe to "output": {"activation": "none"})");
}

}  // namespace sconce
