// The form in which a network takes its images: from the recipe, from a trace's example, or else by trial.
#pragma once

#include "execute/loaded_model.hpp"

namespace sconce {

/// A trace's example input, read as images.
struct ExampleImage {
    Axes axes;
    std::int64_t batch, channels, height, width;
};

/// `channels` decides a shape that can be read in two ways. Nothing if the model has no example, or it is no image.
std::optional<ExampleImage> example_image(const NetworkFacts& facts, int channels = 3);

/// One run on a made-up input.
struct Trial {
    Tensors inputs, outputs;
    std::string problem;  ///< Empty if it ran.
};

/// Sets the model's image_form, and completes the recipe's input with what the model tells. Returns the run that
/// shows them to work. Fails if the network contradicts the recipe, but only returns the problem if nothing gives a
/// size. The recipe has an input, or tensors to warm up with.
Trial settle_input(LoadedModel& model, Stream& stream);

}  // namespace sconce
