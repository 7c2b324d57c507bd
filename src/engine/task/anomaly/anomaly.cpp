#include "base/error.hpp"
#include "memory/launch.hpp"
#include "memory/scratch.hpp"
#include "task/anomaly/heat_kernels.hpp"
#include "task/map_check.hpp"
#include "task/outputs.hpp"
#include "task/task.hpp"

namespace sconce {
namespace {

class Anomaly final : public Task {
public:
    Anomaly(const Recipe& recipe, Stream& stream) : recipe_(recipe), stream_(stream), check_(recipe, stream) {}

    /// Gives the scores, and then the maps if there are any.
    Tensors reduce(const Tensors& outputs, int batch) override {
        const auto [map, score] = anomaly_outputs(outputs, recipe_, batch);
        if (recipe_.labels.size() > 2) check_labels(recipe_, 2);

        // A score is its own peak.
        Tensor source = score ? *score : *map;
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
                finish_map = entry.size() > 1 ? fetch_map(entry[1], placement, memory) : nullptr](Findings& result) {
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
        const float threshold = output.threshold.value_or(0.5F);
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
                        PaintHeat<T>{source, onto.columns, onto.rows, threshold, static_cast<int>(width),
                                     reinterpret_cast<float*>(planes), planes + mask_at,
                                     reinterpret_cast<std::uint32_t*>(planes + fault_at)});
        });
        const Decoded decoded{.maps = map,
                              .activation = Activation::none,
                              .threshold = threshold,
                              .canvas = {.mask = planes + mask_at, .width = static_cast<int>(width)}};
        const Finish confirm = check_.launch(map, onto, std::span(&decoded, 1), memory);
        planes_.send(stream_);

        return [=, this](Findings& result) {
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
                                .label = [this](int /*id*/) { return anomaly_label(recipe_); }};
        };
    }

    const Recipe& recipe_;
    Stream& stream_;
    Outlet planes_;
    MapCheck check_;
};

}  // namespace

std::unique_ptr<Task> make_anomaly(const Recipe& recipe, Stream& stream) {
    return std::make_unique<Anomaly>(recipe, stream);
}

}  // namespace sconce
