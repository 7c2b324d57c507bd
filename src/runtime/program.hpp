#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "network/network.hpp"
#include "recipe/recipe.hpp"
#include "runtime/device_claim.hpp"

namespace sconce {

/// What the lanes of a model share. It no longer changes once the model is open.
struct Program {
    std::string name, sha256;
    Settings settings;  ///< As they are in force, which may be less than was asked for.
    NetworkFacts facts;
    Recipe recipe;
    std::string recipe_origin;  ///< Empty if there is no recipe.

    std::optional<DeviceClaim> claim;
    std::string device_reason;
    std::unique_ptr<Network> network;

    /// The inputs and outputs of one image at warm-up, without their data. Empty if it could not be warmed up.
    Tensors inputs, outputs;
    std::string why_no_graph;  ///< Empty if it replays as one.
    std::vector<std::string> warnings;

    Device& device() const { return claim->device(); }
    OutputForm form() const { return recipe.task == TaskKind::raw ? OutputForm::dense : OutputForm::decodable; }

    /// Logs it, and keeps it for the description.
    void warn(const std::string& text);

    /// The input tensor for `batch` images, in the type and layout that the network takes best.
    Tensor allocate_images(Stream& stream, std::int64_t batch, std::int64_t width, std::int64_t height) const;

    /// JSON, for sconce_describe.
    std::string describe() const;
};

}  // namespace sconce
