// What a network's outputs mean. Opening fills in what the recipe leaves absent: see task/definition.hpp.
#pragma once

#include <any>
#include <optional>
#include <string>

namespace sconce {

enum class Activation { softmax, sigmoid, none };
enum class Layout { yolov5, yolov8, yolox, end_to_end, torchvision, boxes, detr, rt_detr };
enum class Coordinates { xyxy, xywh, cxcywh };

/// What each frame must confirm about the values, because opening could not prove it.
enum class Expected { anything, probabilities, logits };

/// The pixels at the edges of a network's input that its map does not cover.
struct Margins {
    int left = 0, top = 0, right = 0, bottom = 0;
};

/// Of a mask or a heat map, where the recipe gives none.
constexpr float usual_threshold = 0.5F;

struct OutputRecipe {
    /// The outputs that hold the task's main tensor, the scores and the class ids. Empty: the only one that suits.
    std::string tensor, score, classes;
    std::optional<Activation> activation;  ///< Absent: the task's default.
    int top = 5;
    std::optional<float> threshold;       ///< Absent: the task's or the layout's default.
    std::optional<float> grow_threshold;  ///< What `threshold` finds reaches as far as this lower one.
    bool regions = true, mask = true, probabilities = false;
    int min_area = 1;
    int background = 0;  ///< -1: every class makes regions.
    bool background_given = false;
    std::optional<bool> class_ids, channels_last, multi_label;
    std::optional<Margins> margins;
    bool ignore_border = false;  ///< The margins need not be judged.

    std::optional<Layout> layout;  ///< Absent: what the outputs can only be.
    std::optional<double> iou;
    int max_boxes = 300;
    bool class_aware = true;
    Coordinates coordinates = Coordinates::xyxy;
    std::optional<bool> normalized, decoded;
    bool masks = true;
    float mask_threshold = 0.5F;

    std::any own;  ///< Settings that only one task reads, in a type of that task's folder.

    // No recipe states these.
    int tail_columns = 0;  ///< At the end of each box's row, for a task that builds on detect.
    Expected expected = Expected::anything;
    bool raw_scores = false;    ///< A classifier was told to give its values as they are.
    double best_score = 1;      ///< No region of a segmenter scores more.
    bool untried = false;       ///< The network could not be run at open.
    bool no_object = false;     ///< The last of a query's probabilities is for no class.
    bool class_scores = false;  ///< RT-DETR's rows of six end in two classes' scores, and not in a score and an id.

    /// Whether the mask is traced. A mask that grows is not final until then.
    bool traces() const { return regions || grow_threshold; }
};

}  // namespace sconce
