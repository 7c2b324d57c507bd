#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "memory/launch.hpp"
#include "task/detect/box_masks.hpp"
#include "task/detect/layouts.hpp"
#include "task/detect/meaning.hpp"
#include "task/outputs.hpp"

namespace sconce {
namespace {

/// From the network's input to the frame, along one axis, and clipped to the region of interest.
double to_frame(float coordinate, bool normalized, const AxisPlacement& axis, std::uint32_t origin) {
    const auto real = [](std::int64_t value) { return static_cast<double>(value); };
    const double in_input = normalized ? coordinate * real(axis.input) : coordinate;
    return origin + std::clamp((in_input - real(axis.offset)) * axis.box_step(), 0.0, real(axis.source));
}

/// The numbers of boxes at which networks that pick their own usually stop.
constexpr std::array<std::int64_t, 4> usual_caps{100, 200, 300, 1000};

class Detect final : public Task {
public:
    Detect(const Recipe& recipe, Stream& stream) : recipe_(recipe), stream_(stream), masks_(stream) {}

    /// Gives the detections, and then the maps and the coefficients that the layout has. Offsets from cells mean
    /// nothing without the input's size, so their table is passed on as it is.
    Tensors reduce(const Tensors& outputs, int batch) override {
        const BoxTable head = read_box_table(outputs, recipe_, batch);
        if (gives_offsets()) return {outputs[named_output(outputs, head.boxes.name, "tensor")]};
        Tensors reduced{select(head, {})};
        for (const Tensor* part : {&head.maps, &head.coefficients}) {
            if (recipe_.output.masks && !part->shape.empty()) reduced.push_back(*part);
        }
        return reduced;
    }

    Finish fetch(const Tensors& entry, const Placement& placement, const HostMemory& memory) override {
        const Tensor detections = gives_offsets() ? decode(entry[0], placement) : entry[0];
        const HostBuffer host = memory(dense_bytes(detections.type, detections.shape), Purpose::scratch);
        stream_.download(host.bytes.data(), detections.data.get(), host.bytes.size());
        const std::span slots(reinterpret_cast<const Detection*>(host.bytes.data()),
                              static_cast<std::size_t>(detections.shape[1]));
        if (entry.size() == 1) {
            return [this, slots, placement](ResultBlock& result) {
                result.boxes = boxes_of(slots, placement);
                add_omissions(slots, placement, result);
            };
        }
        // The boxes decide how large the masks are.
        stream_.wait();
        return [this, slots, placement,
                finish = masks_.fetch(boxes_of(slots, placement), slots.data(), entry[1],
                                      entry.size() > 2 ? &entry[2] : nullptr, recipe_.output.mask_threshold, placement,
                                      memory)](TaskResult& result) {
            finish(result);
            add_omissions(slots, placement, result);
        };
    }

private:
    bool gives_offsets() const { return recipe_.output.layout == Layout::yolox && recipe_.output.decoded != true; }
    bool is_normalized() const { return recipe_.output.normalized.value_or(gives_shares(recipe_.output.layout)); }

    Tensor decode(Tensor table, const Placement& placement) {
        const CellLevels levels = cell_levels(table.shape[1], placement.x.input, placement.y.input);
        if (levels.count == 0) {
            fail(SCONCE_ERROR_INFERENCE, "the network gives ", table.shape[1],
                 " rows, which are not the cells of strides 8, 16 and 32 for an input of ", placement.x.input, " x ",
                 placement.y.input, ". Export it with decode_in_inference");
        }
        // The recipe may know the table by its place among the outputs.
        if (!recipe_.output.tensor.empty()) table.name = recipe_.output.tensor;
        return select(read_box_table({table}, recipe_, 1), levels);
    }

    /// Keeps one box more than the recipe allows, which shows what the cap has cut off.
    Tensor select(const BoxTable& head, const CellLevels& levels) {
        if (!head.activation) {
            fail(SCONCE_ERROR_INFERENCE, "the network could not be tried at open, and gives ", head.scores.shape[2],
                 " logits for each query. ", queries_advice());
        }
        const OutputRecipe& output = recipe_.output;
        const auto batch = static_cast<int>(head.boxes.shape[0]);
        const int score_columns = head.scores.shape.empty() ? 0 : static_cast<int>(head.scores.shape[2]);
        const int rows = static_cast<int>(head.boxes.shape[1]) * (head.per_class ? score_columns : 1);
        const int most = std::clamp(rows - 1, 0, output.max_boxes) + 1;
        const Tensor candidates = allocate(batch, std::max(rows, 1), sizeof(Detection));
        const Tensor keys = allocate(batch, std::max(rows, 1), sizeof(std::uint64_t));
        Tensor selected = allocate(batch, most, sizeof(Detection));
        launch_grid(stream_, rows, batch,
                    ScoreRows{.boxes = values_of(head.boxes),
                              .objectness = values_of(head.objectness),
                              .scores = values_of(head.scores),
                              .ids = values_of(head.ids),
                              .candidate_count = rows,
                              .score_columns = score_columns,
                              .classes = classes(),
                              .per_class = head.per_class,
                              .no_object = head.no_object,
                              .activation = *head.activation,
                              .coordinates = head.coordinates,
                              .levels = levels,
                              .threshold = output.threshold.value_or(head.threshold),
                              .candidates = candidates.as<Detection>(),
                              .keys = keys.as<std::uint64_t>()});
        launch_teams(stream_, batch,
                     SelectBoxes{candidates.as<Detection>(), keys.as<std::uint64_t>(), rows, most,
                                 output.iou.value_or(head.iou), output.class_aware, selected.as<Detection>()});
        return selected;
    }

    int classes() const { return recipe_.labels.empty() ? max_classes : static_cast<int>(recipe_.labels.size()); }

    Tensor allocate(int batch, int rows, std::int64_t row_bytes) {
        const Shape shape{batch, rows, row_bytes};
        return {"", Type::uint8, shape, dense_strides(shape), stream_.allocate(dense_bytes(Type::uint8, shape))};
    }

    std::string fault_text(RowFault fault) const {
        switch (fault) {
            case RowFault::not_a_number:
                return "the network's boxes or scores hold NaN or infinity";
            case RowFault::no_probability:
                return cat("the network gives a score that is not between 0 and 1. ", box_scores_advice());
            case RowFault::no_offset:
                return cat("the network gives coordinates, and not offsets from its cells. If it decodes them itself, ",
                           add_line(R"("decoded": true)"));
            default:
                return cat("the network gives a class that is no whole number from 0 to ", classes() - 1,
                           ". Check output.layout and the labels in the recipe");
        }
    }

    std::span<const Detection> kept_of(std::span<const Detection> slots) const {
        return slots.first(static_cast<std::size_t>(std::min(slots[0].count, recipe_.output.max_boxes)));
    }

    /// A network that finds nothing at open does not show its units there.
    void confirm_units(std::span<const Detection> kept, const Placement& placement) const {
        float reach = 0;
        for (const Detection& found : kept) {
            const auto [left, top, right, bottom] = found.box;
            reach = std::max({reach, left, top, right, bottom});
        }
        if (is_normalized() && reach > largest_share) {
            fail(SCONCE_ERROR_INFERENCE, "a box reaches to ", rounded(reach),
                 ", which is no share of the input. If the network gives pixels, ", add_line(R"("normalized": false)"));
        }
        const bool is_open = !recipe_.output.normalized && !is_normalized() &&
                             static_cast<float>(std::max(placement.x.input, placement.y.input)) > 4 * largest_share;
        if (is_open && reach > 0 && reach <= largest_share) {
            fail(SCONCE_ERROR_INFERENCE, "every box lies in the top left ", rounded(reach),
                 " pixels. Check output.layout. If the network gives shares of its input, ",
                 add_line(R"("normalized": true)"), ", and for pixels the same with false");
        }
    }

    void add_omissions(std::span<const Detection> slots, const Placement& placement, ResultBlock& result) const {
        const std::span<const Detection> kept = kept_of(slots);
        const auto omit = [&](const Detection& best, std::string text) {
            result.omissions.push_back({.best_score = best.score, .text = std::move(text)});
        };
        const std::optional<Layout> layout = recipe_.output.layout;
        const bool picks_rows = layout == Layout::end_to_end || layout == Layout::torchvision ||
                                layout == Layout::boxes || layout == Layout::rt_detr;
        if (slots[0].count > std::ssize(kept)) {
            omit(slots[kept.size()], cat("there are more than ", kept.size(), " boxes. Raise output.max_boxes"));
        } else if (picks_rows && kept.size() == slots.size() && kept.back().score < 1 &&
                   std::count(usual_caps.begin(), usual_caps.end(), std::ssize(kept)) > 0) {
            omit(kept.back(),
                 cat("the network gives at most ", kept.size(),
                     " boxes, and all are in use. Export it with a higher limit, or raise output.threshold"));
        }
        const float pixel =
            is_normalized() ? 1 / static_cast<float>(std::min(placement.x.input, placement.y.input)) : 1;
        const auto reversed = std::find_if(kept.begin(), kept.end(), [pixel](const Detection& found) {
            return found.box.right < found.box.left - pixel || found.box.bottom < found.box.top - pixel;
        });
        if (reversed != kept.end())
            omit(*reversed,
                 "a box ends before it starts, so its size is lost. Check output.layout and output.coordinates");
    }

    std::vector<Item> boxes_of(std::span<const Detection> slots, const Placement& placement) const {
        if (slots[0].count < 0) fail(SCONCE_ERROR_INFERENCE, fault_text(static_cast<RowFault>(-slots[0].count)));
        const std::span<const Detection> kept = kept_of(slots);
        confirm_units(kept, placement);
        const auto across = [&](float x) { return to_frame(x, is_normalized(), placement.x, placement.roi.x); };
        const auto down = [&](float y) { return to_frame(y, is_normalized(), placement.y, placement.roi.y); };
        std::vector<Item> boxes;
        for (const Detection& found : kept) {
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

void describe_boxes(const Recipe& recipe, const Tensors& outputs, ItemFacts& facts) {
    if (outputs.empty()) return;
    const BoxTable head = read_box_table(outputs, recipe, 1);
    facts.least_score = recipe.output.threshold.value_or(head.threshold);
    if (class_count(head) > 0) facts.classes = class_count(head);
    // Plain boxes without a class all have the first label.
    if (facts.classes == 1 && facts.labels.size() > 1) facts.labels.resize(1);
}

}  // namespace

const TaskDefinition detect_task{
    .make = construct<Detect>, .settle = settle_boxes, .describe = describe_boxes, .guess = guess_boxes};

}  // namespace sconce
