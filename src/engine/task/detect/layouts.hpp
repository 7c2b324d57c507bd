// The ways in which detectors lay out their outputs, as views of one form.
#pragma once

#include "base/tensor.hpp"
#include "recipe/recipe.hpp"
#include "task/detect/box_kernels.hpp"

namespace sconce {

/// A part that the layout lacks has no shape. Each part has the name of the output that it lies in.
struct BoxTable {
    Layout layout = Layout::boxes;

    /// Each is [images, rows, columns]. `scores` has a column for each class, unless there are `ids`.
    Tensor boxes, objectness, scores, ids, coefficients, tails;

    /// [images, channels, height, width]: prototypes where there are coefficients, and else a mask for each row.
    Tensor maps;

    /// The layout's defaults. An `iou` of 1 suppresses nothing.
    Coordinates coordinates = Coordinates::xyxy;
    float threshold = 0;
    double iou = 1;

    std::optional<Activation> activation = Activation::none;  ///< Absent if the queries' is not known.
    bool per_class = false, no_object = false;                ///< As in ScoreRows.
};

/// Fails if the outputs do not have the recipe's layout, or if it names none and they could have several.
BoxTable read_box_table(const Tensors& outputs, const Recipe& recipe, int batch);

/// The classes that the network has scores for. Zero if it gives ids.
std::int64_t class_count(const BoxTable& parts);

/// Coordinates above this are pixels.
constexpr float largest_share = 4;

/// Whether the layout always gives shares of the input.
inline bool gives_shares(std::optional<Layout> layout) { return layout == Layout::detr || layout == Layout::rt_detr; }

/// YOLOX's cells for an input of that size. None if they are not that many.
CellLevels cell_levels(std::int64_t rows, std::int64_t width, std::int64_t height);

/// The ends of messages about queries whose activation is not known, and about scores that are no probabilities.
std::string queries_advice();
std::string box_scores_advice();

}  // namespace sconce
