// What Python made of one image, as the exporter embeds it. docs/export.md has the format.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/result_block.hpp"

namespace sconce {

/// Among the model archive's extra files.
constexpr const char* golden_name = "sconce-golden.json";
constexpr const char* golden_image_name = "sconce-golden.png";
constexpr const char* golden_reference_name = "sconce-golden-reference";

struct Golden {
    /// Every `step`th value of a tensor.
    struct Sample {
        Shape shape;
        std::size_t step = 1;
        std::vector<float> values;
    };

    struct Point {
        std::uint32_t x, y;
        double value;  ///< A class id, or heat.
    };

    std::string task;
    Sample input;
    std::optional<Sample> reference;             ///< The second input of a network that takes two.
    std::string precision = "fp32";              ///< Of the network that gave these outputs.
    std::optional<double> tolerance;             ///< For its outputs, if that precision needs one of its own.
    std::optional<bool> from_transform;          ///< Whether the training's own code made `input`, if the sample says.
    std::vector<std::optional<Sample>> outputs;  ///< By position. Empty if they cannot be compared value by value.

    bool has_answer = true;
    std::vector<Item> items;  ///< Classes or boxes, best first.
    std::vector<Point> points;
    std::optional<float> threshold;
    std::optional<double> anomaly_score;
};

/// Fails with what is wrong with it. Every value of a sample lies inside its shape.
Golden parse_golden(std::string_view text);

}  // namespace sconce
