// What one stage of a pipeline hands to the next.
#pragma once

#include "execute/arena.hpp"
#include "execute/runner.hpp"
#include "pipeline/upright_image.hpp"
#include "protocol/pipeline_recipe.hpp"

namespace sconce {

/// An item of one stage, counted within that stage.
struct ItemPlace {
    std::size_t stage = 0;
    std::int32_t list = 0;  ///< Zero for the frame.
    std::size_t index = 0;
};

/// One image that a stage runs on, and then what it found there.
struct Crop {
    ItemPlace parent;

    /// If it is a rotated box or lies in one. Its area and findings are then in that image's pixels until all stages
    /// have run.
    std::optional<UprightImage> upright;
    std::shared_ptr<void> upright_pixels;

    sconce_rect area{};
    std::vector<std::uint8_t> levels;  ///< Unless empty, a Mono8 image that stands in for the frame's pixels there.
    std::shared_ptr<void> levels_on_device;  ///< The same, if it was made there.
    Placement placement;
    Outcome found;
    bool outputs_on_host = false;               ///< `found.outputs` have made room on the device.
    std::vector<std::vector<std::byte>> masks;  ///< What `found.mask_view` points to, where a later stage reads it.
};

/// The crops that `stage` takes from those of its source, within `limit`.
std::vector<Crop> cut_crops(const Stage& stage, std::span<const Crop> sources, const sconce_rect& limit,
                            const Arena& box_masks);

/// Calls visit(index in a plane of the frame, index in the canvas) for the pixels that a crop's canvas covers.
template <class Visit>
void for_each_pixel(const Crop& crop, const sconce_rect& canvas, std::size_t frame_width, const Visit& visit) {
    if (crop.upright) {
        return crop.upright->for_each_pixel(
            canvas, [&](std::size_t x, std::size_t y, std::size_t index) { visit(y * frame_width + x, index); });
    }
    for (std::size_t y = 0; y < canvas.height; ++y) {
        for (std::size_t x = 0; x < canvas.width; ++x)
            visit((canvas.y + y) * frame_width + canvas.x + x, y * canvas.width + x);
    }
}

}  // namespace sconce
