#include <algorithm>

#include "base/error.hpp"
#include "memory/launch.hpp"
#include "task/definition.hpp"
#include "task/map_check.hpp"
#include "task/outputs.hpp"
#include "task/segment/mask_kernels.hpp"
#include "task/segment/meaning.hpp"

namespace sconce {
namespace {

class Segment final : public Task {
public:
    Segment(const Recipe& recipe, Stream& stream) : recipe_(recipe), stream_(stream), check_(recipe, stream) {}

    Tensors reduce(const Tensors& outputs, int batch) override {
        const Tensor maps = class_maps(outputs, recipe_, batch);
        if (recipe_.output.untried) refuse_guesses(maps);
        if (!names_only_the_defect(maps)) check_labels(recipe_, classes(maps));
        if (recipe_.output.background >= classes(maps)) {
            fail(SCONCE_ERROR_RECIPE, "output.background is ", recipe_.output.background, ", but the last class is ",
                 classes(maps) - 1);
        }
        check_extras(maps);
        return {maps};
    }

    Finish fetch(const Tensors& entry, const Placement& placement, const HostMemory& memory) override {
        const Tensor& maps = entry[0];
        const CanvasMap onto = check_.place(maps, placement);
        const auto [left, top, width, height] = placement.canvas;
        const std::uint64_t pixels = std::uint64_t{width} * height;
        const std::uint32_t id_bytes = classes(maps) > 256 ? 2 : 1;

        // The fault flag follows the mask, so that one download brings both.
        const std::uint64_t fault_at = (pixels * id_bytes + 3) / 4 * 4;
        const HostBuffer mask = memory(fault_at + sizeof(std::int32_t), Purpose::output);
        auto* ids = static_cast<std::byte*>(mask_.open(stream_, mask.bytes));
        stream_.clear(ids + pixels * id_bytes, mask.bytes.size() - pixels * id_bytes);
        DecodedMap decoded{.maps = maps,
                           .ids = holds_ids(maps),
                           .planes = {.mask = ids,
                                      .wide = id_bytes == 2,
                                      .fault = reinterpret_cast<std::int32_t*>(ids + fault_at),
                                      .width = static_cast<int>(width),
                                      .background = background(maps)}};
        if (!decoded.ids) decoded.activation = activation_for(recipe_, maps.shape[1]);
        decoded.threshold = before(decoded.activation, recipe_.output.threshold.value_or(usual_threshold));
        if (recipe_.output.grow_threshold) decoded.seed = 0;
        MaskView mask_view{.mask = mask.bytes.data(),
                           .bytes_per_pixel = id_bytes,
                           .canvas = placement.canvas,
                           .seen = onto.seen,
                           .background = background(maps),
                           .label = [this, single = names_only_the_defect(maps)](int id) { return label(single, id); },
                           .seed = decoded.seed};

        if (id_bytes == 1 && !overlaps(maps) && !recipe_.output.grow_threshold)
            mask_view.on_device = reinterpret_cast<const std::uint8_t*>(ids);

        const std::vector<DecodedMap> masks =
            overlaps(maps) ? paint_layers(decoded, onto, mask_view, memory) : paint(decoded, onto, mask_view, memory);
        const std::optional<TensorBlock> probabilities = paint_probabilities(decoded, onto, mask_view, memory);
        const Finish confirm = check_.launch(maps, onto, masks, memory);
        mask_.send(stream_);
        if (recipe_.output.traces()) confidence_.send(stream_);

        const MaskBlock block{width, height, id_bytes, mask.part(0, pixels * id_bytes)};
        return
            [this, maps, mask_view, block, probabilities, confirm, fault = &mask.bytes[fault_at]](TaskResult& result) {
                if (*fault != std::byte{0}) fail(SCONCE_ERROR_INFERENCE, fault_text(maps));
                confirm(result);
                result.mask = block;
                result.probabilities = probabilities;
                result.background = mask_view.background;
                result.mask_view = mask_view;
            };
    }

private:
    bool holds_ids(const Tensor& maps) const { return !is_float(maps) || recipe_.output.class_ids == true; }
    bool overlaps(const Tensor& maps) const { return maps.shape[1] > 1 && recipe_.output.multi_label == true; }

    /// Where classes overlap and no channel is the background, that is one more class.
    int background(const Tensor& maps) const {
        const int given = recipe_.output.background;
        return overlaps(maps) && given < 0 ? static_cast<int>(maps.shape[1]) : given;
    }

    std::int64_t classes(const Tensor& maps) const {
        if (overlaps(maps) && background(maps) == maps.shape[1])
            return std::min<std::int64_t>(maps.shape[1] + 1, max_classes);
        if (!holds_ids(maps)) return std::max<std::int64_t>(maps.shape[1], 2);
        return recipe_.labels.empty() ? max_classes
                                      : std::clamp<std::int64_t>(std::ssize(recipe_.labels), 2, max_classes);
    }

    /// What a trial at open would have settled.
    void refuse_guesses(const Tensor& maps) const {
        const OutputRecipe& output = recipe_.output;
        const std::string untried = cat("the network could not be tried at open, and gives ", output_text(maps), ". ");
        if (!output.channels_last && maps.shape[1] > maps.shape[3] && maps.shape[1] != std::ssize(recipe_.labels)) {
            fail(SCONCE_ERROR_INFERENCE, untried, "If its classes are the last axis, ",
                 add_line(R"("channels_last": true)"), ", and otherwise the same with false");
        }
        if (!output.multi_label && maps.shape[1] > 1 && output.activation == Activation::sigmoid)
            fail(SCONCE_ERROR_INFERENCE, untried, multi_label_advice());
    }

    /// Fails if the recipe asks for more than these maps hold.
    void check_extras(const Tensor& maps) const {
        const OutputRecipe& output = recipe_.output;
        if (holds_ids(maps) && (output.probabilities || output.grow_threshold)) {
            fail(SCONCE_ERROR_RECIPE,
                 output.probabilities ? "its probabilities are asked for" : "output.grow_threshold needs probabilities",
                 ", but the network's ", output_text(maps), " holds class ids. Export it without its argmax");
        }
        if (!output.grow_threshold || overlaps(maps) || (maps.shape[1] <= 2 && output.background == 0)) return;
        fail(SCONCE_ERROR_RECIPE,
             "output.grow_threshold is for one class on the background 0, or for \"multi_label\" classes. In the "
             "network's ",
             output_text(maps), " the largest class wins. Remove it from the recipe");
    }

    /// What a pixel must exceed to be in the mask, and to be in a region's core. Both come before the activation.
    std::pair<float, float> thresholds(const DecodedMap& decoded) const {
        const std::optional<float> grow = recipe_.output.grow_threshold;
        return grow ? std::pair(before(decoded.activation, *grow), decoded.threshold)
                    : std::pair(decoded.threshold, -INFINITY);
    }

    /// A two-class mask may have a single label, which is then that of class 1.
    bool names_only_the_defect(const Tensor& maps) const { return maps.shape[1] == 1 && recipe_.labels.size() == 1; }

    std::string label(bool only_the_defect, int id) const {
        if (only_the_defect) return id == 1 ? recipe_.labels[0] : "background";
        return label_of(recipe_, id);
    }

    std::string fault_text(const Tensor& maps) const {
        if (!holds_ids(maps)) return "the network's logits hold NaN or infinity";
        const std::string text = cat("the network gives a class id outside 0 to ", classes(maps) - 1);
        return is_float(maps) ? cat(text, ", or a fraction, NaN or infinity. If its values are no ids, ",
                                    add_line(R"("class_ids": false)"))
                              : text;
    }

    /// Both add the confidence to `mask_view`, and return the masks that regions come from.
    std::vector<DecodedMap> paint(DecodedMap decoded, const CanvasMap& onto, MaskView& mask_view,
                                  const HostMemory& memory) {
        const auto [left, top, width, height] = mask_view.canvas;
        MaskPlanes& planes = decoded.planes;
        if (recipe_.output.traces()) {
            const HostBuffer host = memory(std::uint64_t{width} * height * 2, Purpose::scratch);
            planes.confidence = static_cast<std::uint16_t*>(confidence_.open(stream_, host.bytes));
            mask_view.confidence = reinterpret_cast<const std::uint16_t*>(host.bytes.data());
        }
        const auto launch = [&, rows = static_cast<int>(height)](const auto& kernel) {
            launch_grid(stream_, planes.width, rows, kernel);
        };
        const Tensor& maps = decoded.maps;
        if (decoded.ids) {
            launch(UpscaleIds{cells_of(maps), onto.columns, onto.rows, static_cast<int>(classes(maps)), planes});
        } else if (recipe_.output.grow_threshold && maps.shape[1] == 2) {
            with_maps(maps, [&]<class T>(const Maps<T>& logits) {
                launch(UpscalePair<T>{logits, onto.columns, onto.rows, decoded.activation,
                                      *recipe_.output.grow_threshold, planes});
            });
        } else {
            with_maps(maps, [&]<class T>(const Maps<T>& logits) {
                const auto [low, core] = thresholds(decoded);
                launch(Upscale<T>{logits, onto.columns, onto.rows, decoded.activation, low, core, planes});
            });
        }
        return {decoded};
    }

    std::vector<DecodedMap> paint_layers(const DecodedMap& decoded, const CanvasMap& onto, MaskView& mask_view,
                                         const HostMemory& memory) {
        const std::uint64_t pixels = std::uint64_t{mask_view.canvas.width} * mask_view.canvas.height;
        const auto count = static_cast<std::uint64_t>(decoded.maps.shape[1]);
        MaskPlanes layers = decoded.planes;
        layers.mask = nullptr;
        std::vector<DecodedMap> masks;
        if (recipe_.output.traces()) {
            // All the confidences, and then all the masks.
            const HostBuffer host = memory(count * pixels * (2 + mask_view.bytes_per_pixel), Purpose::scratch);
            auto* planes = static_cast<std::byte*>(confidence_.open(stream_, host.bytes));
            layers.confidence = reinterpret_cast<std::uint16_t*>(planes);
            layers.mask = planes + count * pixels * 2;
            const MaskView plain = mask_view;
            for (std::uint64_t id = 0; id < count; ++id) {
                const std::uint64_t mask_at = count * pixels * 2 + id * pixels * mask_view.bytes_per_pixel;
                MaskView& layer = mask_view.layers.emplace_back(plain);
                layer.mask = host.bytes.data() + mask_at;
                layer.confidence = reinterpret_cast<const std::uint16_t*>(host.bytes.data()) + id * pixels;
                DecodedMap& own = masks.emplace_back(decoded);
                own.maps = decoded.maps.narrow(1, static_cast<std::int64_t>(id), 1);
                own.own_id = static_cast<int>(id);
                own.planes.mask = planes + mask_at;
                own.planes.confidence = layers.confidence + id * pixels;
            }
        }
        const auto height = static_cast<int>(mask_view.canvas.height);
        with_maps(decoded.maps, [&]<class T>(const Maps<T>& logits) {
            const auto [low, core] = thresholds(decoded);
            launch_grid(stream_, layers.width, height,
                        UpscaleLayers<T>{logits, onto.columns, onto.rows, decoded.activation, low, core, decoded.planes,
                                         layers, height});
        });
        return masks;
    }

    std::optional<TensorBlock> paint_probabilities(const DecodedMap& decoded, const CanvasMap& onto,
                                                   MaskView& mask_view, const HostMemory& memory) {
        if (!recipe_.output.probabilities) return std::nullopt;
        const Shape shape{decoded.maps.shape[1], mask_view.canvas.height, mask_view.canvas.width};
        const HostBuffer host = memory(dense_bytes(Type::float32, shape), Purpose::output);
        auto* values = static_cast<float*>(probabilities_.open(stream_, host.bytes));
        with_maps(decoded.maps, [&]<class T>(const Maps<T>& logits) {
            launch_grid(stream_, decoded.planes.width, static_cast<int>(shape[1]),
                        UpscaleProbabilities<T>{logits, onto.columns, onto.rows, decoded.activation,
                                                decoded.planes.width, shape[1] * shape[2], values});
        });
        probabilities_.send(stream_);
        mask_view.probabilities = reinterpret_cast<const float*>(host.bytes.data());
        mask_view.channels = static_cast<std::uint32_t>(shape[0]);
        return TensorBlock{"probabilities", Type::float32, shape, host.span};
    }

    const Recipe& recipe_;
    Stream& stream_;
    Outlet mask_, confidence_, probabilities_;
    MapCheck check_;
};

void describe(const Recipe& recipe, const Tensors& outputs, ItemFacts& facts) {
    const OutputRecipe& output = recipe.output;
    if (output.threshold || output.multi_label == true || recipe.labels.size() == 1)
        facts.least_score = output.threshold.value_or(usual_threshold);
    if (outputs.empty()) return;
    const Tensor maps = class_maps(outputs, recipe, 1);
    facts.channels = static_cast<std::uint32_t>(maps.shape[1]);
    if (is_float(maps) && output.class_ids != true) facts.classes = std::max<std::int64_t>(maps.shape[1], 2);
}

Guess guess(const Prober& prober) {
    const Shape& shape = usual_output(prober.first, {}).shape;
    const std::size_t rank = shape.size();
    const bool has_the_inputs_form =
        (rank == 2 || rank == 3) && shape[rank - 2] * prober.width == shape.back() * prober.height;
    return {rank == 4 || has_the_inputs_form ? Guess::shape : Guess::none};
}

}  // namespace

const TaskDefinition segment_task{construct<Segment>, settle_masks, settle_untried_masks, describe, guess};

}  // namespace sconce
