// How a pipeline's file chains its models.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sconce {

enum class Take { frame, boxes, regions, mask, tensor };

struct Stage {
    std::string name;
    Take take = Take::frame;
    std::size_t from = 0;      ///< The stage that it takes them from, unless it takes the frame.
    std::optional<int> batch;  ///< Absent: as the options say.

    std::vector<std::string> labels;  ///< Sorted. Empty: all.
    std::optional<double> min_score;
    std::optional<int> top;               ///< How many of each parent's items, from the head of their list.
    double margin = 0, margin_share = 0;  ///< In pixels, and as a share of the item's width or height.
    bool as_mask = false;                 ///< The network is shown each item's mask, and not its pixels.
    std::string tensor;                   ///< Empty: the output that the other stage's task reads.

    bool takes_items() const { return take == Take::boxes || take == Take::regions; }
};

struct PipelineRecipe {
    std::vector<Stage> stages;
    std::vector<std::size_t> order;  ///< Each stage comes after the one that it takes from.
    std::string rules;               ///< As a recipe's.
    std::string json;
};

/// Fails as parse_recipe does. The front library has already read the keys "model" and "recipe".
PipelineRecipe parse_pipeline(std::string_view text, const std::string& origin);

const char* take_name(Take take);

}  // namespace sconce
