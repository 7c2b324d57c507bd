#include "task/detect/detect.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "memory/launch.hpp"
#include "task/detect/meaning.hpp"
#include "task/outputs.hpp"

namespace sconce {
namespace {

BoxAxis box_axis(const AxisPlacement& axis, std::uint32_t origin, bool normalized) {
    const auto real = [](std::int64_t value) { return static_cast<double>(value); };
    return {normalized ? real(axis.input) : 1, real(axis.offset), axis.box_step(), real(origin),
            origin + real(axis.source)};
}

/// The numbers of boxes at which networks that pick their own usually stop.
constexpr std::array<std::int64_t, 4> usual_caps{100, 200, 300, 1000};

}  // namespace

Tensors Detect::reduce(const Tensors& outputs, int batch) {
    const BoxTable table = read_box_table(outputs, recipe_, batch);
    // Offsets from cells mean nothing without the input's size, so their table is passed on as it is.
    if (gives_offsets()) return {outputs[named_output(outputs, table.boxes.name, "tensor")]};
    Tensors reduced{select(table, {})};
    if (recipe_.output.tail_columns > 0) reduced.push_back(gather_tails(table, reduced[0]));
    for (const Tensor* part : {&table.maps, &table.coefficients}) {
        if (recipe_.output.masks && !part->shape.empty()) reduced.push_back(*part);
    }
    return reduced;
}

Task::Finish Detect::fetch(const Tensors& entry, const Placement& placement, const HostMemory& memory) {
    const auto download = [&](const Tensor& tensor) {
        const HostBuffer host = memory(dense_bytes(tensor.type, tensor.shape), Purpose::scratch);
        stream_.download(host.bytes.data(), tensor.data.get(), host.bytes.size());
        return host.bytes.data();
    };
    const Tensor detections = gives_offsets() ? decode(entry[0], placement) : entry[0];
    const std::span slots(reinterpret_cast<const Detection*>(download(detections)),
                          static_cast<std::size_t>(detections.shape[1]));
    const auto* tails = recipe_.output.tail_columns > 0 ? reinterpret_cast<const float*>(download(entry[1])) : nullptr;
    if (entry.size() == 1 || tails != nullptr) {
        return [this, slots, tails, placement](ResultBlock& result) {
            result.boxes = boxes_of(slots, tails, placement);
            add_omissions(slots, placement, result);
        };
    }
    // The boxes decide how large the masks are.
    stream_.wait();
    return [this, slots, placement,
            finish = masks_.fetch(boxes_of(slots, tails, placement), slots.data(), entry[1],
                                  entry.size() > 2 ? &entry[2] : nullptr, recipe_.output.mask_threshold, placement,
                                  memory)](TaskResult& result) {
        finish(result);
        add_omissions(slots, placement, result);
    };
}

Tensor Detect::decode(Tensor table, const Placement& placement) {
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
Tensor Detect::select(const BoxTable& table, const CellLevels& levels) {
    if (!table.activation) {
        fail(SCONCE_ERROR_INFERENCE, "the network could not be tried at open, and gives ", table.scores.shape[2],
             " logits for each query. ", queries_advice());
    }
    const OutputRecipe& output = recipe_.output;
    const auto batch = static_cast<int>(table.boxes.shape[0]);
    const int score_columns = table.scores.shape.empty() ? 0 : static_cast<int>(table.scores.shape[2]);
    const int rows = static_cast<int>(table.boxes.shape[1]) * (table.per_class ? score_columns : 1);
    const int most = std::clamp(rows - 1, 0, output.max_boxes) + 1;
    const Tensor candidates = allocate(batch, std::max(rows, 1), sizeof(Detection));
    const Tensor keys = allocate(batch, std::max(rows, 1), sizeof(std::uint64_t));
    Tensor selected = allocate(batch, most, sizeof(Detection));
    const ScoreRows scored{.boxes = values_of(table.boxes),
                           .objectness = values_of(table.objectness),
                           .scores = values_of(table.scores),
                           .ids = values_of(table.ids),
                           .candidate_count = rows,
                           .score_columns = score_columns,
                           .classes = classes(),
                           .per_class = table.per_class,
                           .no_object = table.no_object,
                           .activation = *table.activation,
                           .coordinates = table.coordinates,
                           .levels = levels,
                           .threshold = output.threshold.value_or(table.threshold),
                           .candidates = candidates.as<Detection>(),
                           .keys = keys.as<std::uint64_t>()};
    launch_grid(stream_, rows, batch, scored);
    const double iou = suppress(table, scored, output.iou.value_or(table.iou));
    launch_teams(stream_, batch,
                 SelectBoxes{candidates.as<Detection>(), keys.as<std::uint64_t>(), rows, most, iou, output.class_aware,
                             selected.as<Detection>()});
    return selected;
}

Tensor Detect::gather_tails(const BoxTable& table, const Tensor& selected) {
    const int columns = recipe_.output.tail_columns;
    const auto most = static_cast<int>(selected.shape[1]);
    Tensor gathered = allocate(selected.shape[0], most, columns * std::int64_t{sizeof(float)});
    launch_grid(stream_, columns, static_cast<int>(selected.shape[0]) * most,
                GatherTails{values_of(table.tails), selected.as<Detection>(), most, columns, gathered.as<float>()});
    return gathered;
}

Tensor Detect::allocate(std::int64_t batch, std::int64_t rows, std::int64_t row_bytes) {
    const Shape shape{batch, rows, row_bytes};
    return {"", Type::uint8, shape, dense_strides(shape), stream_.allocate(dense_bytes(Type::uint8, shape))};
}

std::string Detect::fault_text(RowFault fault) const {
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

std::span<const Detection> Detect::kept_of(std::span<const Detection> slots) const {
    return slots.first(static_cast<std::size_t>(std::min(slots[0].count, recipe_.output.max_boxes)));
}

/// A network that finds nothing at open does not show its units there.
void Detect::confirm_units(std::span<const Detection> kept, const Placement& placement) const {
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

void Detect::add_omissions(std::span<const Detection> slots, const Placement& placement, ResultBlock& result) const {
    const std::span<const Detection> kept = kept_of(slots);
    const auto omit = [&](const Detection& best, std::string text) {
        result.omissions.push_back({.best_score = best.score, .text = std::move(text)});
    };
    const std::optional<Layout> layout = recipe_.output.layout;
    const bool picks_rows = layout == Layout::end_to_end || layout == Layout::torchvision || layout == Layout::boxes ||
                            layout == Layout::rt_detr;
    if (slots[0].count > std::ssize(kept)) {
        omit(slots[kept.size()], cat("there are more than ", kept.size(), " boxes. Raise output.max_boxes"));
    } else if (picks_rows && kept.size() == slots.size() && kept.back().score < 1 &&
               std::count(usual_caps.begin(), usual_caps.end(), std::ssize(kept)) > 0) {
        omit(kept.back(), cat("the network gives at most ", kept.size(),
                              " boxes, and all are in use. Export it with a higher limit, or raise output.threshold"));
    }
    const float pixel = is_normalized() ? 1 / static_cast<float>(std::min(placement.x.input, placement.y.input)) : 1;
    const auto reversed = std::find_if(kept.begin(), kept.end(), [pixel](const Detection& found) {
        return found.box.right < found.box.left - pixel || found.box.bottom < found.box.top - pixel;
    });
    if (reversed != kept.end())
        omit(*reversed, "a box ends before it starts, so its size is lost. Check output.layout and output.coordinates");
}

std::vector<Item> Detect::boxes_of(std::span<const Detection> slots, const float* tails,
                                   const Placement& placement) const {
    if (slots[0].count < 0) fail(SCONCE_ERROR_INFERENCE, fault_text(static_cast<RowFault>(-slots[0].count)));
    const std::span<const Detection> kept = kept_of(slots);
    confirm_units(kept, placement);
    const BoxAxis across = box_axis(placement.x, placement.roi.x, is_normalized());
    const BoxAxis down = box_axis(placement.y, placement.roi.y, is_normalized());
    const auto columns = static_cast<std::size_t>(recipe_.output.tail_columns);
    std::vector<Item> boxes;
    for (const Detection& found : kept) {
        const std::span tail(tails + boxes.size() * columns, columns);
        if (!std::ranges::all_of(tail, [](float value) { return std::isfinite(value); }))
            fail(SCONCE_ERROR_INFERENCE, fault_text(RowFault::not_a_number));
        const double x = across.clipped(found.box.left);
        const double y = down.clipped(found.box.top);
        boxes.push_back({.id = found.id,
                         .label = label_of(recipe_, found.id),
                         .score = found.score,
                         .x = x,
                         .y = y,
                         .width = std::max(across.clipped(found.box.right) - x, 0.0),
                         .height = std::max(down.clipped(found.box.bottom) - y, 0.0)});
        read_tail(boxes.back(), found.box, tail, across, down);
    }
    return boxes;
}

void describe_boxes(const Recipe& recipe, const Tensors& outputs, ItemFacts& facts) {
    if (outputs.empty()) return;
    const BoxTable table = read_box_table(outputs, recipe, 1);
    facts.least_score = recipe.output.threshold.value_or(table.threshold);
    if (class_count(table) > 0) facts.classes = class_count(table);
    // Plain boxes without a class all have the first label.
    if (facts.classes == 1 && facts.labels.size() > 1) facts.labels.resize(1);
}

const TaskDefinition detect_task{
    .make = construct<Detect>, .settle = settle_boxes, .describe = describe_boxes, .guess = guess_boxes};

}  // namespace sconce
