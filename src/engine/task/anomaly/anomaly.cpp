#include <utility>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "memory/launch.hpp"
#include "memory/scratch.hpp"
#include "task/anomaly/heat_kernels.hpp"
#include "task/definition.hpp"
#include "task/map_check.hpp"
#include "task/map_geometry.hpp"
#include "task/outputs.hpp"

namespace sconce {
namespace {

std::string anomaly_label(const Recipe& recipe) { return recipe.labels.empty() ? "anomaly" : recipe.labels.back(); }

/// Either may be absent. The map is [images, 1, height, width].
struct AnomalyOutputs {
    std::optional<Tensor> map, score;
};

AnomalyOutputs anomaly_outputs(const Tensors& outputs, const Recipe& recipe, int batch) {
    const auto is_score = [batch](const Tensor& tensor) {
        return is_float(tensor) && count_of(tensor) == batch && (tensor.shape.empty() || tensor.shape[0] == batch);
    };
    const auto is_map = [batch](const Tensor& tensor) {
        const Shape& shape = tensor.shape;
        return is_float(tensor) && (shape.size() == 3 || (shape.size() == 4 && (shape[1] == 1 || shape[3] == 1))) &&
               shape[0] == batch && count_of(tensor) > 0 && std::cmp_less_equal(count_of(tensor), max_pixels);
    };
    const char* wanted = "a floating-point map of shape [images, 1, height, width], or a score for each image";
    const auto find = [&](const OutputRole& role) -> std::optional<Tensor> {
        const Tensor* found = find_output(outputs, role);
        if (found == nullptr) return std::nullopt;
        if (!role.suits(*found)) refuse_output(*found, recipe, wanted);
        return *found;
    };
    const auto is_no_score = [&](const Tensor& tensor) { return !is_score(tensor); };
    AnomalyOutputs found{find({"tensor", recipe.output.tensor, {"anomaly_map"}, is_map, is_no_score}),
                         find({"score", recipe.output.score, {"pred_score"}, is_score})};
    if (!found.map && !found.score) refuse_output(usual_output(outputs, recipe), recipe, wanted);
    if (found.map && found.map->shape.size() == 3) found.map = found.map->with_axis(1);
    if (found.map && found.map->shape[1] != 1) found.map = channels_to_front(*found.map);
    return found;
}

class Anomaly final : public Task {
public:
    Anomaly(const Recipe& recipe, Stream& stream) : recipe_(recipe), stream_(stream), check_(recipe, stream) {}

    /// Gives the scores, and then the maps if there are any.
    Tensors reduce(const Tensors& outputs, int batch) override {
        const auto [map, score] = anomaly_outputs(outputs, recipe_, batch);
        if (recipe_.labels.size() > 2) check_labels(recipe_, 2);

        // A score is its own peak.
        Tensor source = score ? *score : map.value();
        while (source.shape.size() > 3) source = source.without_axis(1);
        while (source.shape.size() < 3) source = source.with_axis(source.shape.size());
        Tensors reduced{{"", Type::float32, {batch}, {1}, stream_.allocate(dense_bytes(Type::float32, {batch}))}};
        launch_teams(stream_, batch,
                     Peak{values_of(source), static_cast<int>(source.shape[1]), static_cast<int>(source.shape[2]),
                          reduced[0].as<float>()});
        if (map) reduced.push_back(*map);
        return reduced;
    }

    Finish fetch(const Tensors& entry, const Placement& placement, const HostMemory& memory) override {
        const HostBuffer host = memory(sizeof(float), Purpose::scratch);
        stream_.download(host.bytes.data(), entry[0].data.get(), sizeof(float));
        return [score = reinterpret_cast<const float*>(host.bytes.data()),
                finish_map = entry.size() > 1 ? fetch_map(entry[1], placement, memory) : nullptr](TaskResult& result) {
            if (std::isnan(*score)) fail(SCONCE_ERROR_INFERENCE, "the network's anomaly score is NaN or infinity");
            result.anomaly_score = *score;
            if (finish_map) finish_map(result);
        };
    }

private:
    Finish fetch_map(const Tensor& map, const Placement& placement, const HostMemory& memory) {
        const OutputRecipe& output = recipe_.output;
        if (output.untried && !output.threshold && (output.regions || output.mask)) {
            fail(SCONCE_ERROR_INFERENCE,
                 "the network could not be tried at open, so the range of its anomaly map is not known. ",
                 threshold_advice());
        }
        const float threshold = output.threshold.value_or(usual_threshold);
        const float grow = output.grow_threshold.value_or(threshold);
        const float seed = grow < threshold ? threshold : -INFINITY;
        const CanvasMap onto = check_.place(map, placement);

        // One download brings the heat, the fault flag and the mask.
        const std::uint32_t width = placement.canvas.width;
        const std::uint32_t height = placement.canvas.height;
        const std::uint64_t pixels = std::uint64_t{width} * height;
        const std::uint64_t fault_at = pixels * sizeof(float);
        const std::uint64_t mask_at = fault_at + sizeof(std::uint32_t);
        const HostBuffer host = memory(mask_at + pixels, Purpose::output);
        auto* planes = static_cast<std::uint8_t*>(planes_.open(stream_, host.bytes));
        stream_.clear(planes + fault_at, sizeof(std::uint32_t));
        with_maps(map, [&]<class T>(const Maps<T>& source) {
            launch_grid(stream_, static_cast<int>(width), static_cast<int>(height),
                        PaintHeat<T>{source, onto.columns, onto.rows, grow, static_cast<int>(width),
                                     reinterpret_cast<float*>(planes), planes + mask_at,
                                     reinterpret_cast<std::uint32_t*>(planes + fault_at)});
        });
        const DecodedMap decoded{.maps = map,
                                 .activation = Activation::none,
                                 .threshold = threshold,
                                 .planes = {.mask = planes + mask_at, .width = static_cast<int>(width)},
                                 .heat = reinterpret_cast<const float*>(planes),
                                 .seed = seed};
        const Finish confirm = check_.launch(map, onto, std::span(&decoded, 1), memory);
        planes_.send(stream_);

        return [=, this](TaskResult& result) {
            if (host.bytes[fault_at] != std::byte{0})
                fail(SCONCE_ERROR_INFERENCE, "the network's anomaly map holds NaN or infinity");
            confirm(result);
            result.heat_map = {"heat_map", Type::float32, {height, width}, host.part(0, fault_at)};
            result.mask = {width, height, 1, host.part(mask_at, pixels)};
            result.background = 0;
            result.mask_view = {.mask = &host.bytes[mask_at],
                                .heat = reinterpret_cast<const float*>(host.bytes.data()),
                                .canvas = placement.canvas,
                                .seen = onto.seen,
                                .label = [this](int /*id*/) { return anomaly_label(recipe_); },
                                .seed = seed};
        };
    }

    const Recipe& recipe_;
    Stream& stream_;
    Outlet planes_;
    MapCheck check_;
};

/// A map is normalised if images fill the range from 0 to 1, or if nothing drives it beyond the 1 that it reaches.
void check_normalised(const Prober& prober, const MapOf& map_of) {
    const ValueRange first = prober.range_of(map_of(prober.first));
    ValueRange seen = first;
    for (const ProbeImage scene :
         {ProbeImage::patches, ProbeImage::dark, ProbeImage::light, ProbeImage::far_below, ProbeImage::far_above}) {
        if (scene == ProbeImage::far_below && seen.fills_unit()) return;
        const Tensors outputs = seen.in_unit() ? prober.run(scene) : Tensors();
        if (!outputs.empty()) seen.add(prober.read(map_of(outputs)));
    }
    const bool is_constant = seen.lowest == first.lowest && seen.highest == first.highest;
    if (seen.in_unit() && (seen.highest > 0.98F || is_constant)) return;
    fail(SCONCE_ERROR_RECIPE, "the network's anomaly map has values ", seen.text(),
         " on made-up images, so the default threshold of 0.5 may not suit it. ", threshold_advice());
}

void settle(Recipe& recipe, const Prober& prober) {
    OutputRecipe& output = recipe.output;
    const std::optional<Tensor> map = anomaly_outputs(prober.first, recipe, 1).map;
    if (!map) return;
    const MapOf map_of = [&](const Tensors& outputs) { return anomaly_outputs(outputs, recipe, 1).map.value(); };
    if (!output.threshold && (output.regions || output.mask) && !are_probabilities(prober.proven_kind(*map))) {
        check_normalised(prober, map_of);
        output.expected = Expected::probabilities;
    }
    settle_margins(recipe, prober, map_of);
}

void settle_untried(Recipe& recipe, ScoreKind proven) {
    if (proven == ScoreKind::independent) recipe.output.threshold = recipe.output.threshold.value_or(usual_threshold);
}

void describe(const Recipe& recipe, const Tensors& /*outputs*/, ItemFacts& facts) {
    facts.labels = {anomaly_label(recipe)};
    facts.least_score = recipe.output.threshold.value_or(usual_threshold);
}

Guess guess(const Prober& prober) {
    const auto has = [&](const char* name) { return output_called(prober.first, name) != nullptr; };
    return {has("anomaly_map") || has("pred_score") ? Guess::name : Guess::none};
}

}  // namespace

const TaskDefinition anomaly_task{construct<Anomaly>, settle, settle_untried, describe, guess};

}  // namespace sconce
