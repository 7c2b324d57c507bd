#include <algorithm>

#include "base/error.hpp"
#include "memory/launch.hpp"
#include "memory/scratch.hpp"
#include "task/mapping.hpp"
#include "task/outputs.hpp"
#include "task/task.hpp"

namespace sconce {
namespace {

class Segment final : public Task {
public:
    Segment(const Recipe& recipe, Stream& stream) : recipe_(recipe), stream_(stream) {}

    Tensors reduce(const Tensors& outputs, int batch) override {
        const Tensor& output = outputs[select_output(outputs, recipe_)];
        const Tensor maps = output.shape.size() == 3 ? output.with_axis(1) : output;
        const Shape& shape = maps.shape;
        if (shape.size() != 4 || shape[0] != batch || shape[1] > (maps.type == Type::int64 ? 1 : max_classes) ||
            std::find(shape.begin(), shape.end(), 0) != shape.end()) {
            refuse_output(output, recipe_,
                          "logits of shape [images, classes, height, width], or ids of [images, height, width]");
        }
        if (!names_only_the_defect(maps)) check_labels(recipe_, classes(maps));
        if (recipe_.output.background >= classes(maps)) {
            fail(SCONCE_ERROR_RECIPE, "output.background is ", recipe_.output.background, ", but the last class is ",
                 classes(maps) - 1);
        }
        return {maps};
    }

    Finish fetch(const Tensors& entry, const Placement& placement, const HostMemory& memory) override {
        const Tensor& maps = entry[0];
        const auto [left, top, width, height] = placement.canvas;
        const std::uint64_t pixels = std::uint64_t{width} * height;
        const std::uint32_t id_bytes = classes(maps) > 256 ? 2 : 1;

        // The fault flag follows the mask, so that one download brings both.
        const std::uint64_t fault_at = (pixels * id_bytes + 3) / 4 * 4;
        const HostBuffer mask = memory(fault_at + sizeof(std::int32_t), Purpose::output);
        auto* ids = static_cast<std::byte*>(mask_.open(stream_, mask.bytes));
        stream_.clear(ids + pixels * id_bytes, mask.bytes.size() - pixels * id_bytes);
        const HostBuffer confidence = recipe_.output.regions ? memory(pixels * 2, Purpose::scratch) : HostBuffer{};
        const Canvas canvas{.mask = ids,
                            .wide = id_bytes == 2,
                            .confidence = recipe_.output.regions
                                              ? static_cast<std::uint16_t*>(confidence_.open(stream_, confidence.bytes))
                                              : nullptr,
                            .fault = reinterpret_cast<std::int32_t*>(ids + fault_at),
                            .width = static_cast<int>(width),
                            .background = recipe_.output.background};

        const auto [columns, rows, seen] = map_canvas(placement, maps.shape);
        paint(maps, columns, rows, canvas, static_cast<int>(height));
        mask_.send(stream_);
        if (recipe_.output.regions) confidence_.send(stream_);

        const Painting painting{
            .mask = mask.bytes.data(),
            .bytes_per_pixel = id_bytes,
            .confidence = reinterpret_cast<const std::uint16_t*>(confidence.bytes.data()),
            .canvas = placement.canvas,
            .seen = seen,
            .background = recipe_.output.background,
            .label = [this, single = names_only_the_defect(maps)](int id) { return label(single, id); }};
        const MaskBlock block{width, height, id_bytes, mask.part(0, pixels * id_bytes)};
        return [this, maps, painting, block, fault = &mask.bytes[fault_at]](Findings& result) {
            if (*fault != std::byte{0}) fail(SCONCE_ERROR_INFERENCE, fault_text(maps));
            result.mask = block;
            result.background = painting.background;
            result.painting = painting;
        };
    }

private:
    std::int64_t classes(const Tensor& maps) const {
        if (maps.type != Type::int64) return std::max<std::int64_t>(maps.shape[1], 2);
        return recipe_.labels.empty() ? max_classes
                                      : std::clamp<std::int64_t>(std::ssize(recipe_.labels), 2, max_classes);
    }

    /// A two-class mask may have a single label, which is then that of class 1.
    bool names_only_the_defect(const Tensor& maps) const { return maps.shape[1] == 1 && recipe_.labels.size() == 1; }

    std::string label(bool only_the_defect, int id) const {
        if (only_the_defect) return id == 1 ? recipe_.labels[0] : "background";
        return label_of(recipe_, id);
    }

    std::string fault_text(const Tensor& maps) const {
        return maps.type == Type::int64 ? cat("the network gives a class id outside 0 to ", classes(maps) - 1)
                                        : "the network's logits hold NaN or infinity";
    }

    void paint(const Tensor& maps, const AxisMap& columns, const AxisMap& rows, const Canvas& canvas, int height) {
        const auto launch = [&](const auto& kernel) { launch_grid(stream_, canvas.width, height, kernel); };
        if (maps.type == Type::int64) {
            return launch(
                UpscaleIds{maps_of<std::int64_t>(maps), columns, rows, static_cast<int>(classes(maps)), canvas});
        }
        const Activation activation = activation_for(recipe_, maps.shape[1]);
        const float given = recipe_.output.threshold.value_or(0.5F);
        const float threshold = activation == Activation::sigmoid ? std::log(given / (1 - given)) : given;
        with_maps(maps, [&]<class T>(const Maps<T>& logits) {
            launch(Upscale<T>{logits, columns, rows, activation, threshold, canvas});
        });
    }

    const Recipe& recipe_;
    Stream& stream_;
    Outlet mask_, confidence_;
};

}  // namespace

std::unique_ptr<Task> make_segment(const Recipe& recipe, Stream& stream) {
    return std::make_unique<Segment>(recipe, stream);
}

}  // namespace sconce
