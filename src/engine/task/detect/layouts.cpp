#include "task/detect/layouts.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "task/detect/box_parts.hpp"
#include "task/outputs.hpp"

namespace sconce {
namespace {

/// So that a row's index, and that of a worker's next one, fit in an int.
constexpr std::int64_t most_rows = 1 << 28;

/// A network in training form also returns its feature maps, but several.
const Tensor* prototypes_in(const Tensors& outputs, int batch) {
    const Tensor* found = output_that(outputs, is_map);
    return std::count_if(outputs.begin(), outputs.end(), is_map) == 1 && found->shape[0] == batch ? found : nullptr;
}

/// The columns after a row's box and scores: a task's own, or a mask's coefficients.
std::int64_t columns_at_end(const Tensors& outputs, const Recipe& recipe, int batch) {
    if (recipe.output.tail_columns > 0) return recipe.output.tail_columns;
    const Tensor* prototypes = prototypes_in(outputs, batch);
    return prototypes != nullptr ? prototypes->shape[1] : 0;
}

/// The output of three dimensions, in which `axis` has `others` columns besides those for the classes.
const Tensor& table_output(const Tensors& outputs, const Recipe& recipe, std::size_t axis, std::int64_t others) {
    return main_output(
        outputs, {"tensor",
                  recipe.output.tensor,
                  {"out"},
                  [](const Tensor& output) { return is_float(output) && output.shape.size() == 3; },
                  [&](const Tensor& output) { return output.shape[axis] == others + std::ssize(recipe.labels); }});
}

/// Takes those off a table's end. Fails unless it is [images, rows, at least `columns`] without them.
Tensor split_table(const Tensor& output, Tensor table, const Tensors& outputs, const Recipe& recipe, int batch,
                   std::int64_t columns, const char* wanted, BoxTable& parts) {
    const std::int64_t at_end = columns_at_end(outputs, recipe, batch);
    if (table.shape.size() != 3 || table.shape[0] != batch || table.shape[2] < columns + at_end) {
        refuse_output(output, recipe, wanted);
    }
    const std::int64_t own = table.shape[2] - at_end;
    if (recipe.output.tail_columns > 0) {
        parts.tails = table.narrow(2, own, at_end);
    } else if (const Tensor* prototypes = prototypes_in(outputs, batch)) {
        parts.maps = *prototypes;
        parts.coefficients = table.narrow(2, own, at_end);
    }
    parts.boxes = table.narrow(2, 0, 4);
    return table.narrow(2, 0, own);
}

BoxTable read_yolo(const Tensors& outputs, const Recipe& recipe, int batch, bool is_v5) {
    const std::int64_t first_class = is_v5 ? 5 : 4;
    const Tensor& output =
        table_output(outputs, recipe, is_v5 ? 2 : 1, first_class + columns_at_end(outputs, recipe, batch));
    Tensor table = output;
    if (!is_v5 && table.shape.size() == 3) {
        std::swap(table.shape[1], table.shape[2]);
        std::swap(table.strides[1], table.strides[2]);
    }
    BoxTable parts{.coordinates = Coordinates::cxcywh, .threshold = 0.25F, .iou = is_v5 ? 0.45 : 0.7};
    table = split_table(output, table, outputs, recipe, batch, first_class + 1,
                        is_v5 ? "the layout yolov5 or yolox, [images, anchors, 5 + classes]"
                              : "the layout yolov8, [images, 4 + classes, anchors]",
                        parts);
    if (is_v5) parts.objectness = table.narrow(2, 4, 1);
    parts.scores = table.narrow(2, first_class, table.shape[2] - first_class);
    check_labels(recipe, parts.scores.shape[2]);
    return parts;
}

/// Four coordinates, and then a score and a class, in further columns or in further outputs.
BoxTable read_rows(const Tensors& outputs, const Recipe& recipe, int batch, Layout layout) {
    const bool end_to_end = layout == Layout::end_to_end;
    const bool torchvision = layout == Layout::torchvision;
    const char* wanted = torchvision  ? "the layout torchvision: one image's boxes [N, 4], scores [N] and labels [N]"
                         : end_to_end ? "the layout end-to-end, [images, boxes, 6]"
                                      : "the layout boxes, [images, 4] or [images, boxes, 4 to 6]";
    const Tensor& output =
        boxes_output(outputs, recipe, 4, torchvision ? 4 : 6 + columns_at_end(outputs, recipe, batch));
    BoxTable parts{.coordinates = recipe.output.coordinates, .threshold = end_to_end ? 0.25F : 0};
    if (recipe.output.tail_columns == 0 && read_parts(outputs, output, recipe, batch, false, parts)) {
        if (layout != Layout::boxes && (parts.scores.shape.empty() || parts.ids.shape.empty()))
            refuse_output(output, recipe, wanted);
        if (class_count(parts) > 1) check_labels(recipe, class_count(parts));
        return parts;
    }
    if (torchvision) refuse_output(output, recipe, wanted);
    const Tensor table =
        split_table(output, as_table(output, batch), outputs, recipe, batch, end_to_end ? 6 : 4, wanted, parts);
    if (table.shape[2] > 6) refuse_output(output, recipe, wanted);
    if (table.shape[2] > 4) parts.scores = table.narrow(2, 4, 1);
    if (table.shape[2] > 5) parts.ids = table.narrow(2, 5, 1);
    return parts;
}

/// Ultralytics joins RT-DETR's boxes with a score and a class, or in older exports with each class's score.
void read_joined_queries(const Tensors& outputs, const Recipe& recipe, int batch, BoxTable& parts) {
    const Tensor& output = table_output(outputs, recipe, 2, 4);
    const Tensor table =
        split_table(output, output, {}, recipe, batch, 5,
                    "the layout rt-detr, [images, queries, 6] or [images, queries, 4 + classes]", parts);
    const bool has_ids = table.shape[2] == 6 && !recipe.output.class_scores;
    parts.scores = table.narrow(2, 4, has_ids ? 1 : table.shape[2] - 4);
    if (has_ids) {
        parts.ids = table.narrow(2, 5, 1);
    } else {
        check_labels(recipe, parts.scores.shape[2]);
    }
    parts.activation = recipe.output.activation.value_or(Activation::none);
}

BoxTable read_queries(const Tensors& outputs, const Recipe& recipe, int batch, Layout layout) {
    const bool real_time = layout == Layout::rt_detr;
    BoxTable parts{.coordinates = Coordinates::cxcywh, .threshold = real_time ? 0.25F : 0.5F};
    const Tensor& boxes = boxes_output(outputs, recipe, 4, 4);
    if (boxes.shape.empty() || boxes.shape.back() != 4 || !read_parts(outputs, boxes, recipe, batch, true, parts)) {
        if (!real_time)
            refuse_output(boxes, recipe,
                          "the layout detr: logits [images, queries, classes] and boxes [images, queries, 4]");
        read_joined_queries(outputs, recipe, batch, parts);
        return parts;
    }
    const std::int64_t columns = parts.scores.shape[2];
    const bool has_one_more = columns == std::ssize(recipe.labels) + 1 && columns > 1;
    parts.activation = recipe.output.activation;
    if (!parts.activation && (real_time || has_one_more))
        parts.activation = real_time ? Activation::sigmoid : Activation::softmax;
    parts.no_object = parts.activation == Activation::softmax ||
                      (parts.activation == Activation::none && (has_one_more || recipe.output.no_object));
    parts.per_class = !parts.no_object;
    if (!parts.no_object || !has_one_more) check_labels(recipe, columns);
    return parts;
}

Layout only_possible_layout(const Tensors& outputs, const Recipe& recipe, int batch) {
    if (const int tail = recipe.output.tail_columns; tail > 0) {
        const Shape& shape = table_output(outputs, recipe, 2, 0).shape;
        return shape.size() == 3 && shape[2] == 6 + tail ? Layout::end_to_end : Layout::yolov8;
    }
    const auto has = [&](const char* name) { return output_called(outputs, name) != nullptr; };
    if (has("boxes") && has("labels")) return Layout::torchvision;
    if (has("pred_boxes") && (has("logits") || has("pred_logits"))) return Layout::detr;
    if (BoxTable parts; outputs.size() > 1 && output_that(outputs, std::not_fn(is_float)) != nullptr &&
                        read_parts(outputs, boxes_output(outputs, recipe, 4, 5), recipe, batch, false, parts) &&
                        !parts.ids.shape.empty()) {
        return Layout::boxes;
    }
    const auto is_table = [](const Tensor& output) { return is_float(output) && output.shape.size() == 3; };
    const bool is_one = !recipe.output.tensor.empty() || std::count_if(outputs.begin(), outputs.end(), is_table) <= 1;
    const Tensor& output = is_one ? table_output(outputs, recipe, 2, 0) : outputs[0];
    const Shape& shape = output.shape;
    if (outputs.size() == 1 && !shape.empty() && shape.back() == 4) return Layout::boxes;
    if (is_one && shape.size() == 3) {
        const std::int64_t columns = shape[2] - columns_at_end(outputs, recipe, batch);
        if (columns > 6 && columns == 5 + std::ssize(recipe.labels)) return Layout::yolov5;
        if (columns > 6 && shape[1] < shape[2]) return Layout::yolov8;
    }
    refuse_output(output, recipe,
                  "output.layout (yolov5, yolov8, yolox, end-to-end, torchvision, boxes, detr or rt-detr) where a "
                  "shape leaves it open");
}

}  // namespace

BoxTable read_box_table(const Tensors& outputs, const Recipe& recipe, int batch) {
    const Layout layout = recipe.output.layout ? *recipe.output.layout : only_possible_layout(outputs, recipe, batch);
    const bool is_yolo = layout == Layout::yolov5 || layout == Layout::yolov8 || layout == Layout::yolox;
    BoxTable parts = gives_shares(layout) ? read_queries(outputs, recipe, batch, layout)
                     : is_yolo            ? read_yolo(outputs, recipe, batch, layout != Layout::yolov8)
                                          : read_rows(outputs, recipe, batch, layout);
    parts.layout = layout;
    if (!gives_shares(layout)) parts.activation = recipe.output.activation.value_or(Activation::none);
    if (parts.activation == Activation::softmax && (parts.scores.shape.empty() || parts.scores.shape[2] == 1))
        refuse_output(parts.boxes, recipe, R"(several scores for each box with "activation": "softmax")");
    if (parts.boxes.shape[1] > most_rows / (parts.per_class ? parts.scores.shape[2] : 1))
        refuse_output(parts.boxes, recipe, "fewer rows");
    return parts;
}

std::int64_t class_count(const BoxTable& parts) {
    if (!parts.ids.shape.empty()) return 0;
    return parts.scores.shape.empty() ? 1 : parts.scores.shape[2] - (parts.no_object ? 1 : 0);
}

CellLevels cell_levels(std::int64_t rows, std::int64_t width, std::int64_t height) {
    for (const bool rounds_up : {true, false}) {
        CellLevels levels;
        std::int64_t total = 0;
        for (int level = 0; level < CellLevels::most; ++level) {
            const std::int64_t stride = CellLevels::first_stride << level;
            const auto cells = [&](std::int64_t size) { return (size + (rounds_up ? stride - 1 : 0)) / stride; };
            if (cells(width) * cells(height) == 0) break;
            levels.columns[level] = static_cast<int>(cells(width));
            levels.cells[level] = static_cast<int>(cells(width) * cells(height));
            levels.count = level + 1;
            total += levels.cells[level];
            if (total == rows && levels.count >= 3) return levels;
        }
    }
    return {};
}

std::string queries_advice() {
    return cat("If the last of them is for no object, as in DETR, ", add_line(R"("activation": "softmax")"),
               ". If each has a sigmoid, as in Deformable DETR and RT-DETR, ", add_line(R"("activation": "sigmoid")"));
}

std::string box_scores_advice() {
    return cat("Check output.layout. If the scores are logits, ", add_line(R"("activation": "sigmoid")"));
}

}  // namespace sconce
