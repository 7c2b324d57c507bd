// What a network's outputs mean.
#pragma once

#include <optional>
#include <string>

namespace sconce {

enum class Activation { softmax, sigmoid, none };
enum class Layout { yolov5, yolov8, end_to_end, torchvision, boxes };
enum class Coordinates { xyxy, xywh, cxcywh };

struct OutputRecipe {
    std::string tensor;                    ///< Empty: the network's only output.
    std::optional<Activation> activation;  ///< Absent: the task's default.
    int top = 5;
    std::optional<float> threshold;  ///< Absent: the task's or the layout's default.
    bool regions = true, mask = true;
    int min_area = 1;
    int background = 0;  ///< -1: every class makes regions.
    std::string score;   ///< The output that holds an anomaly score. Empty: the likeliest.

    std::optional<Layout> layout;  ///< Absent: what the outputs can only be.
    std::optional<double> iou;
    int max_boxes = 300;
    bool class_aware = true;
    Coordinates coordinates = Coordinates::xyxy;
    bool normalized = false;
    bool masks = true;
    float mask_threshold = 0.5F;
};

}  // namespace sconce
