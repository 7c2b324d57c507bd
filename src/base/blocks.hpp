// Requests and results as they pass between the front library and the engine. Bulk data stays where it is.
#pragma once

#include <sconce/sconce.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/tensor.hpp"

namespace sconce {

/// Bytes in a buffer that the front library owns and has attached. Empty data has no buffer.
struct Span {
    std::uint64_t buffer = 0, offset = 0, length = 0;
    void fields(auto& io) { io(buffer, offset, length); }
};

struct PlaneBlock {
    Span pixels;
    std::int64_t stride = 0;
    void fields(auto& io) { io(pixels, stride); }
};

/// As a Frame.
struct FrameBlock {
    std::uint32_t format = 0, width = 0, height = 0;
    sconce_rect roi{};
    bool unbroken = false;
    std::vector<PlaneBlock> planes;
    std::uint32_t significant_bits = 0;
    std::uint64_t tag = 0;
    void fields(auto& io) { io(format, width, height, roi, unbroken, planes, significant_bits, tag); }
};

struct TensorBlock {
    std::string name;
    Type type = Type::float32;
    Shape shape;
    Span data;
    void fields(auto& io) { io(name, type, shape, data); }
};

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

/// A corner between pixels.
struct Corner {
    std::int32_t x = 0, y = 0;
    void fields(auto& io) { io(x, y); }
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

    std::uint64_t row = 0;  ///< Set by the front library.
    bool is_part = false;   ///< Of a defect on a web that goes on, and is larger than this.
    void fields(auto& io) {
        io(id, label, score, x, y, width, height, area, stage, parent, parent_list, centroid_x, centroid_y, contour,
           is_part);
    }
};

/// One image that a stage ran on.
struct CropBlock {
    std::int32_t parent = -1, parent_list = 0;  ///< As those of the items that were found in it.
    sconce_rect area{};
    void fields(auto& io) { io(parent, parent_list, area); }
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

struct OperatorTime {
    std::string name;
    std::uint32_t calls = 0;
    double total_ms = 0;
    void fields(auto& io) { io(name, calls, total_ms); }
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
    std::optional<TensorBlock> heat_map, input;
    std::optional<std::vector<TensorBlock>> tensors;
    std::optional<std::vector<OperatorTime>> operators;
    std::vector<StageBlock> stages;  ///< Empty unless it is a pipeline's.
    std::optional<WebBlock> web;
    std::vector<Omission> omissions;
    void fields(auto& io) {
        io(task, width, height, tag, timings, classes, regions, boxes, box_masks, mask, background, anomaly_score,
           heat_map, input, tensors, operators, stages, web, omissions);
    }
};

enum class Priority : std::int32_t { low = -1, normal = 0, high = 1 };

/// The options that the engine acts on. Zero means "not given".
struct Settings {
    static constexpr std::int32_t any_device = -2, cpu = -1;
    std::int32_t device = any_device;  ///< Otherwise a card's index.
    bool half = false, graphs = true, self_check = true, rewrites = true, deterministic = false;
    std::optional<bool> regions, mask;
    std::uint64_t batch_delay_us = 0, keep_warm_us = 0;
    std::uint32_t lanes = 1, batch = 1, threads = 0;
    Priority priority = Priority::normal;
    std::uint64_t memory_limit = 0;
    std::vector<std::string> operator_libraries;  ///< Full paths.
    void fields(auto& io) {
        io(device, half, graphs, self_check, rewrites, deterministic, regions, mask, batch_delay_us, keep_warm_us,
           lanes, batch, threads, priority, memory_limit, operator_libraries);
    }
};

/// What a request wants besides its task's result.
struct Extras {
    bool profile = false, input = false;
    void fields(auto& io) { io(profile, input); }
};

struct PoolUsage {
    std::uint64_t bytes = 0, in_use = 0, peak = 0, allocations = 0, limit = 0;
    void fields(auto& io) { io(bytes, in_use, peak, allocations, limit); }
};

struct DeviceUsage {
    PoolUsage pool;
    std::uint64_t card_used = 0, card_total = 0;
    void fields(auto& io) { io(pool, card_used, card_total); }
};

struct ProcessUsage {
    std::uint64_t resident_bytes = 0;
    std::uint32_t threads = 0, descriptors = 0;
    void fields(auto& io) { io(resident_bytes, threads, descriptors); }
};

struct EngineUsage {
    DeviceUsage device;
    ProcessUsage process;
    void fields(auto& io) { io(device, process); }
};

/// Buffers are reused within one purpose, so that a small result never ties up a frame's staging.
enum class Purpose : std::uint32_t { input, output, scratch, lent };

}  // namespace sconce
