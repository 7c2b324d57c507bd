// A result as it passes from the engine to the front library.
#pragma once

#include <optional>

#include "base/geometry.hpp"
#include "protocol/device_facts.hpp"
#include "protocol/frame_block.hpp"
#include "protocol/tasks.hpp"

namespace sconce {

struct MaskBlock {
    std::uint32_t width = 0, height = 0, bytes_per_pixel = 0;
    Span data;
    void fields(auto& io) { io(width, height, bytes_per_pixel, data); }
};

/// A byte for each pixel of `bounds`.
struct BoxMaskBlock {
    sconce_rect bounds{};
    Span data;
    void fields(auto& io) { io(bounds, data); }
};

/// A box as a network turned it. Its centre is counted from its item's x and y.
struct RotatedRect {
    double center_x = 0, center_y = 0, width = 0, height = 0;
    double angle = 0;  ///< Of the side that is `width` long, in degrees from the x axis towards the y axis.
    void fields(auto& io) { io(center_x, center_y, width, height, angle); }
};

/// Counted from its item's x and y.
struct Keypoint {
    double x = 0, y = 0, score = 1;
    std::string name;  ///< Empty if the recipe has none.
    void fields(auto& io) { io(x, y, score, name); }
};

struct Item {
    std::int32_t id = 0;
    std::string label;
    double score = 0, x = 0, y = 0, width = 0, height = 0;
    std::uint64_t area = 0;
    std::uint32_t stage = 0;
    std::int32_t parent = -1, parent_list = 0;

    /// Of a region, and counted from its x and y.
    double centroid_x = 0, centroid_y = 0;
    std::vector<Corner> contour;

    /// Of a box. With `rotated`, x, y, width and height are its upright bounds, cut to the frame.
    std::optional<RotatedRect> rotated;
    std::vector<Keypoint> keypoints;

    std::uint64_t row = 0;  ///< Set by the front library.
    bool is_part = false;   ///< Of a defect on a web that goes on, and is larger than this.
    void fields(auto& io) {
        io(id, label, score, x, y, width, height, area, stage, parent, parent_list, centroid_x, centroid_y, contour,
           rotated, keypoints, is_part);
    }
};

/// One image that a stage ran on.
struct CropBlock {
    std::int32_t parent = -1, parent_list = 0;  ///< As those of the items that were found in it.
    sconce_rect area{};                         ///< For a crop that was turned upright, its bounds in the frame.
    std::optional<RotatedRect> rotated;         ///< What such a crop shows, counted from the frame's top left.
    void fields(auto& io) { io(parent, parent_list, area, rotated); }
};

/// What a pipeline's stage has besides its items.
struct StageBlock {
    std::string name;
    std::optional<MaskBlock> mask;
    std::vector<CropBlock> crops;
    void fields(auto& io) { io(name, mask, crops); }
};

/// Where a web stands. The front library keeps it and the rows, so the engine keeps nothing between two strips.
struct WebBlock {
    std::uint64_t first_row = 0;  ///< The host's number for the web's row 0. The other rows here count from it.
    std::uint64_t top = 0;        ///< In a request the row that its frame starts with; in a result, the next one's.
    bool last = false;
    std::string state;  ///< The engine's own. Empty at the start.

    /// The pixels of long regions, which are too many to send with each strip. A request refers to all of the history.
    /// Its result says how many of those bytes stay, and what to add after them.
    Span history;
    std::uint64_t history_kept = 0;
    std::string history_added;

    /// In a result: its tiles judged every column of the rows [judged_from, judged_to), which may be none.
    std::uint64_t judged_from = 0, judged_to = 0;
    std::uint64_t reported_to = 0;  ///< Every defect that starts above this row has been reported.

    /// In a result: each region or box that is taller than a tile and still open, or whose last part this result
    /// lists. It is measured from its first row, and has no contour.
    std::vector<Item> long_items;
    void fields(auto& io) {
        io(first_row, top, last, state, history, history_kept, history_added, judged_from, judged_to, reported_to,
           long_items);
    }
};

/// In milliseconds.
struct Timings {
    double queue = 0, upload = 0, preprocess = 0, network = 0, postprocess = 0;
    void fields(auto& io) { io(queue, upload, preprocess, network, postprocess); }
};

/// Part of a frame that a cap or a filter kept out of its result, and that rules therefore cannot have seen.
struct Omission {
    std::uint32_t stage = 0;  ///< Whose items are missing.
    double best_score = 1;    ///< No missing item scores above it.
    std::string text;         ///< What was left out, and the setting that did it.
    void fields(auto& io) { io(stage, best_score, text); }
};

/// What is absent was not computed.
struct ResultBlock {
    std::int32_t task = 0;
    std::uint32_t width = 0, height = 0;
    std::uint64_t tag = 0;
    Timings timings;
    std::optional<std::vector<Item>> classes, regions, boxes;
    std::optional<std::vector<BoxMaskBlock>> box_masks;
    std::optional<MaskBlock> mask;
    std::int32_t background = -1;  ///< The mask's class that is not drawn, if any.
    std::optional<double> anomaly_score;
    std::optional<TensorBlock> heat_map, probabilities, input;
    std::optional<std::vector<TensorBlock>> tensors;
    std::optional<std::vector<OperatorTime>> operators;
    std::vector<StageBlock> stages;  ///< Empty unless it is a pipeline's.
    std::optional<WebBlock> web;
    std::vector<Omission> omissions;
    void fields(auto& io) {
        io(task, width, height, tag, timings, classes, regions, boxes, box_masks, mask, background, anomaly_score,
           heat_map, probabilities, input, tensors, operators, stages, web, omissions);
    }
};

}  // namespace sconce
