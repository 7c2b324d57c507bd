#include "task/map_check.hpp"

#include "base/error.hpp"
#include "memory/launch.hpp"
#include "task/outputs.hpp"

namespace sconce {
namespace {

/// The value that the upper half of an order_key stands for.
float value_in(std::uint32_t order) { return same_bits<float>((order >> 31) != 0 ? order & 0x7FFFFFFFU : ~order); }

Omission border_omission(const Recipe& recipe) {
    const Margins margins = recipe.output.margins.value_or(Margins{});
    return {
        .best_score = recipe.task.has(gives::anomaly) ? std::numeric_limits<float>::max() : 1,
        .text = cat("the network gives no answer for a border of ",
                    std::max({margins.left, margins.top, margins.right, margins.bottom}),
                    " pixels of its input. If that border need not be judged, ", add_line(R"("ignore_border": true)"))};
}

}  // namespace

Interval interval_for(Expected expected) {
    if (expected == Expected::anything) return {};
    return expected == Expected::logits ? Interval{-0.001F, 1.001F} : Interval{-0.25F, 1.25F};
}

void confirm_values(const Recipe& recipe, bool leaves, std::int64_t channels) {
    const Expected expected = recipe.output.expected;
    if (expected == Expected::probabilities && leaves) {
        fail(SCONCE_ERROR_INFERENCE,
             "the network's values lay between 0 and 1 at open, but for this frame they do not. ",
             recipe.task.has(gives::anomaly) ? threshold_advice() : activation_advice(channels));
    }
    if (expected == Expected::logits && !leaves) {
        fail(SCONCE_ERROR_INFERENCE,
             "the network's values lie between 0 and 1, and no trial at open showed what they are. ",
             activation_advice(channels));
    }
}

CanvasMap MapCheck::place(const Tensor& maps, const Placement& placement) const {
    const OutputRecipe& output = recipe_.output;
    const auto is_odd = [](std::int64_t input, std::int64_t cells) { return cells < input && input % cells != 0; };
    if (output.untried && !output.margins &&
        (is_odd(placement.x.input, maps.shape[3]) || is_odd(placement.y.input, maps.shape[2]))) {
        fail(SCONCE_ERROR_INFERENCE, "the network gives a map of ", maps.shape[3], " x ", maps.shape[2],
             " for an input of ", placement.x.input, " x ", placement.y.input,
             ", and could not be tried at open. Give the input's width and height in the recipe. Or, if the map covers "
             "the whole input, ",
             add_line(R"("margin": 0)"));
    }
    return map_canvas(placement, maps.shape, output.margins.value_or(Margins{}));
}

Task::Finish MapCheck::launch(const Tensor& maps, const CanvasMap& onto, std::span<const DecodedMap> masks,
                              const HostMemory& memory) {
    return [this, report = check_cells(maps, onto, masks, memory), shape = maps.shape,
            has_border = onto.has_border](TaskResult& result) {
        if (report != nullptr) confirm(*report, shape, result);
        if (has_border && !recipe_.output.ignore_border) result.omissions.push_back(border_omission(recipe_));
    };
}

/// Null where the mask's kernel has read every cell, and that is enough.
const MapCheck::Report* MapCheck::check_cells(const Tensor& maps, const CanvasMap& onto,
                                              std::span<const DecodedMap> masks, const HostMemory& memory) {
    const AxisMap& columns = onto.columns;
    const AxisMap& rows = onto.rows;
    const auto width = static_cast<int>(maps.shape[3]);
    const auto height = static_cast<int>(maps.shape[2]);
    const Expected expected = recipe_.output.expected;
    const bool shrinks = columns.scale > 1 || rows.scale > 1;
    const bool whole = shrinks || expected != Expected::anything;
    const bool padded = columns.last - columns.first + 1 < width || rows.last - rows.first + 1 < height;
    // Taken for every frame, so that a warm model allocates nothing for a smaller one.
    const HostBuffer host = memory(sizeof(Report), Purpose::scratch);
    auto* report = static_cast<Report*>(report_.open(stream_, host.bytes));
    if (!whole && !padded) return nullptr;

    stream_.clear(report, sizeof(Report));
    launch_grid(stream_, width, height,
                CheckCells{.cells = cells_of(maps),
                           .channels = static_cast<int>(maps.shape[1]),
                           .unusable = &report->unusable,
                           .outside = expected != Expected::anything ? &report->outside : nullptr,
                           .no_id = expected == Expected::logits ? &report->no_id : nullptr,
                           .usual = interval_for(expected),
                           .finite = recipe_.task.has(gives::anomaly),
                           .left = columns.first,
                           .top = rows.first,
                           .right = whole ? -1 : columns.last,
                           .bottom = rows.last});
    for (const DecodedMap& mask : masks.first(shrinks && recipe_.output.regions ? masks.size() : 0)) {
        launch_grid(
            stream_, width, height,
            FindLost{cells_of(mask.maps), static_cast<int>(mask.maps.shape[1]), mask.ids, mask.activation,
                     mask.threshold, mask.own_id, columns, rows, mask.planes, mask.heat, mask.seed, &report->lost});
    }
    report_.send(stream_);
    return reinterpret_cast<const Report*>(host.bytes.data());
}

void MapCheck::confirm(const Report& report, const Shape& shape, TaskResult& result) const {
    if (report.unusable != 0) fail(SCONCE_ERROR_INFERENCE, "the network's maps hold NaN or infinity");
    const bool may_be_ids = recipe_.output.expected == Expected::logits && shape[1] == 1 && report.no_id == 0;
    if (may_be_ids) {
        fail(SCONCE_ERROR_INFERENCE,
             "the network gives only whole numbers, and no trial at open showed what they are. If they are class ids, ",
             add_line(R"("class_ids": true)"), ". ", activation_advice(1));
    }
    confirm_values(recipe_, report.outside != 0, shape[1]);
    if (report.lost == 0) return;
    result.omissions.push_back(
        {.best_score = value_in(report.lost),
         .text = cat("a finding in the network's map of ", shape[3], " x ", shape[2],
                     " was lost when the map was scaled down to this image. Give the network a larger image")});
}

}  // namespace sconce
