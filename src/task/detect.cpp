#include <algorithm>

#include "base/error.hpp"
#include "memory/launch.hpp"
#include "task/box_masks.hpp"
#include "task/layouts.hpp"
#include "task/outputs.hpp"

namespace sconce {
namespace {

/// From the network's input to the frame, along one axis, and clipped to the region of interest.
double to_frame(float coordinate, bool normalized, const AxisPlacement& axis, std::uint32_t origin) {
    const auto real = [](std::int64_t value) { return static_cast<double>(value); };
    const double in_input = normalized ? coordinate * real(axis.input) : coordinate;
    return origin +
           std::clamp((in_input - real(axis.offset)) * real(axis.source) / real(axis.resized), 0.0, real(axis.source));
}

class Detect final : public Task {
public:
    Detect(const Recipe& recipe, Stream& stream) : recipe_(recipe), stream_(stream), masks_(stream) {}

    /// Gives the detections, and then the maps and the coefficients that the layout has.
    Tensors reduce(const Tensors& outputs, int batch) override {
        const Head head = read_head(outputs, recipe_, batch);
        const OutputRecipe& output = recipe_.output;
        const auto rows = static_cast<int>(head.boxes.shape[1]);
        const int most = std::clamp(rows, 1, output.max_boxes);
        const Tensor candidates = allocate(batch, std::max(rows, 1), sizeof(Detection));
        const Tensor keys = allocate(batch, std::max(rows, 1), sizeof(std::uint64_t));
        Tensors reduced{allocate(batch, most, sizeof(Detection))};

        launch_grid(stream_, rows, batch,
                    ScoreRows{.boxes = values_of(head.boxes),
                              .objectness = values_of(head.objectness),
                              .scores = values_of(head.scores),
                              .ids = values_of(head.ids),
                              .rows = rows,
                              .score_columns = head.scores.shape.empty() ? 0 : static_cast<int>(head.scores.shape[2]),
                              .classes = classes(),
                              .coordinates = head.coordinates,
                              .threshold = output.threshold.value_or(head.threshold),
                              .candidates = candidates.as<Detection>(),
                              .keys = keys.as<std::uint64_t>()});
        launch_teams(stream_, batch,
                     SelectBoxes{candidates.as<Detection>(), keys.as<std::uint64_t>(), rows, most,
                                 output.iou.value_or(head.iou), output.class_aware, reduced[0].as<Detection>()});
        for (const Tensor* part : {&head.maps, &head.coefficients}) {
            if (output.masks && !part->shape.empty()) reduced.push_back(*part);
        }
        return reduced;
    }

    Finish fetch(const Tensors& entry, const Placement& placement, const HostMemory& memory) override {
        const HostBuffer host = memory(dense_bytes(entry[0].type, entry[0].shape), Purpose::scratch);
        stream_.download(host.bytes.data(), entry[0].data.get(), host.bytes.size());
        const auto* selected = reinterpret_cast<const Detection*>(host.bytes.data());
        if (entry.size() == 1) {
            return [this, selected, placement](ResultBlock& result) { result.boxes = boxes_of(selected, placement); };
        }
        // The boxes decide how large the masks are.
        stream_.wait();
        return masks_.fetch(boxes_of(selected, placement), selected, entry[1], entry.size() > 2 ? &entry[2] : nullptr,
                            recipe_.output.mask_threshold, placement, memory);
    }

private:
    int classes() const { return recipe_.labels.empty() ? max_classes : static_cast<int>(recipe_.labels.size()); }

    Tensor allocate(int batch, int rows, std::int64_t row_bytes) {
        const Shape shape{batch, rows, row_bytes};
        return {"", Type::uint8, shape, dense_strides(shape), stream_.allocate(dense_bytes(Type::uint8, shape))};
    }

    std::vector<Item> boxes_of(const Detection* selected, const Placement& placement) const {
        if (selected->count == not_a_number)
            fail(SCONCE_ERROR_INFERENCE, "the network's boxes or scores hold NaN or infinity");
        if (selected->count == no_such_class) {
            fail(SCONCE_ERROR_INFERENCE, "the network gives a class that is no whole number from 0 to ", classes() - 1,
                 ". Check output.layout and the labels in the recipe");
        }
        const auto across = [&](float x) {
            return to_frame(x, recipe_.output.normalized == true, placement.x, placement.roi.x);
        };
        const auto down = [&](float y) {
            return to_frame(y, recipe_.output.normalized == true, placement.y, placement.roi.y);
        };
        std::vector<Item> boxes;
        for (const Detection& found : std::span(selected, static_cast<std::size_t>(selected->count))) {
            const double x = across(found.box.left);
            const double y = down(found.box.top);
            boxes.push_back({.id = found.id,
                             .label = label_of(recipe_, found.id),
                             .score = found.score,
                             .x = x,
                             .y = y,
                             .width = std::max(across(found.box.right) - x, 0.0),
                             .height = std::max(down(found.box.bottom) - y, 0.0)});
        }
        return boxes;
    }

    const Recipe& recipe_;
    Stream& stream_;
    BoxMasks masks_;
};

}  // namespace

std::unique_ptr<Task> make_detect(const Recipe& recipe, Stream& stream) {
    return std::make_unique<Detect>(recipe, stream);
}

}  // namespace sconce
