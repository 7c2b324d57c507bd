// How a pipeline's file chains its models.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/pixel_size.hpp"

namespace sconce {

enum class Take : std::int32_t { frame, boxes, regions, mask, tensor };

/// How a rotated box is cut out: turned by its own angle, with its long side across or down, or not turned.
enum class Upright : std::int32_t { by_angle, wide, tall, no };

struct Stage {
    std::string name, model;
    std::string recipe_file, recipe_text;  ///< At most one is given.
    Take take = Take::frame;
    std::uint32_t from = 0;             ///< The stage that it takes them from, unless it takes the frame.
    std::optional<std::int32_t> batch;  ///< Absent: as the options say.

    std::vector<std::string> labels;  ///< Sorted. Empty: all.
    std::optional<double> min_score;
    std::optional<std::int32_t> top;      ///< How many of each parent's items, from the head of their list.
    double margin = 0, margin_share = 0;  ///< In pixels, and as a share of the item's width or height.
    bool as_mask = false;                 ///< The network is shown each item's mask, and not its pixels.
    std::optional<Upright> upright;       ///< Absent: by its angle.
    std::string tensor;                   ///< Empty: the output that the other stage's task reads.

    bool takes_items() const { return take == Take::boxes || take == Take::regions; }
    void fields(auto& io) {
        io(name, model, recipe_file, recipe_text, take, from, batch, labels, min_score, top, margin, margin_share,
           as_mask, upright, tensor);
    }
};

struct PipelineRecipe {
    std::vector<Stage> stages;
    std::vector<std::uint32_t> order;  ///< Each stage comes after the one that it takes from.
    std::string rules;                 ///< As a recipe's.
    std::string json;
    PixelSize pixel_size;
    void fields(auto& io) { io(stages, order, rules, json, pixel_size); }
};

/// Fails with a message that starts with `origin` and names the key, the value found and the way out.
PipelineRecipe parse_pipeline(std::string_view text, const std::string& origin);

const char* take_name(Take take);

}  // namespace sconce
