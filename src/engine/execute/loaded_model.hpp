#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backend/backend.hpp"
#include "backend/image_form.hpp"
#include "backend/tensors.hpp"
#include "base/error.hpp"
#include "execute/device_claim.hpp"
#include "execute/reference_image.hpp"
#include "execute/tile_facts.hpp"
#include "protocol/messages.hpp"
#include "recipe/recipe.hpp"

namespace sconce {

struct SelfCheck {
    const char* status = "not run";
    std::optional<bool> preprocessing_verified;  ///< Against the training's own code. Absent if the model does not say.

    /// The largest, in levels of 255; and as a share of the outputs' size.
    std::optional<double> input_difference, network_difference;
};

/// What the lanes of a model share. It no longer changes once the model is open.
struct LoadedModel {
    std::string name, sha256, format;
    Settings settings;  ///< As they are in force, which may be less than was asked for.
    NetworkFacts facts;
    Recipe recipe;
    std::string recipe_origin;  ///< Empty if there is no recipe.

    std::optional<DeviceClaim> claim;
    std::string device_reason;

    /// It takes the images that allocate_images() gives, in whatever form the model's own code takes them.
    std::unique_ptr<ImageAdapter> network;
    ImageForm image_form;
    std::shared_ptr<FormChoices> choices;  ///< Null unless its forms are chosen by timing.

    /// The inputs and outputs of one image at warm-up, without their data. Empty if it could not be warmed up.
    Tensors inputs, outputs;
    Tensors own_inputs;        ///< `inputs` in the type and shape in which the model's own code takes them.
    bool has_maps = false;     ///< Its task gives a mask, or one for each box.
    std::string why_no_graph;  ///< Empty if it replays as one.
    std::vector<std::string> warnings;
    TileFacts tiles;  ///< What tiles do to its answer.
    SelfCheck self_check;
    std::optional<std::string> golden, golden_image, golden_reference;
    FixedReference reference;

    /// For sconce_inspect.
    std::vector<std::string> missing_operators;
    std::string starter_recipe;

    Device& device() const { return claim->device(); }
    OutputForm form() const { return recipe.task.has(gives::tensors) ? OutputForm::dense : OutputForm::decodable; }

    bool takes_reference() const { return recipe.input && recipe.input->reference != Reference::none; }
    bool is_tiled() const { return recipe.input && recipe.input->fit == Fit::tile; }

    /// The few that it runs, from 1 up to the full batch.
    std::vector<std::uint32_t> batch_sizes() const;

    /// Logs it and keeps it for the description, once however many lanes meet it.
    void warn(const std::string& text);

    void set_network(std::unique_ptr<Network> built) {
        network = std::make_unique<ImageAdapter>(std::move(built), image_form);
    }

    /// After a failed open, so that frames of other models find the memory free as soon as that open has ended.
    void unload() { network.reset(); }

    /// Empty if it takes frames, and not only tensors.
    std::string why_no_frames() const;
    std::string why_no_web() const;

    void note_shapes(const Tensors& given, const Tensors& returned);

    /// The input tensor for `batch` images, in the type and layout that the network takes best.
    Tensor allocate_images(Stream& stream, std::int64_t batch, std::int64_t width, std::int64_t height) const;
};

}  // namespace sconce
