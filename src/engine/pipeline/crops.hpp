// What one stage of a pipeline hands to the next.
#pragma once

#include "execute/arena.hpp"
#include "execute/runner.hpp"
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
    sconce_rect area{};                ///< Of the frame.
    std::vector<std::uint8_t> levels;  ///< Unless empty, a Mono8 image that stands in for the frame's pixels there.
    Placement placement;
    Outcome found;
    std::vector<std::vector<std::byte>> masks;  ///< What `found.mask_view` points to, where a later stage reads it.
};

/// The crops that `stage` takes from those of its source, within `limit`.
std::vector<Crop> cut_crops(const Stage& stage, std::span<const Crop> sources, const sconce_rect& limit,
                            const Arena& box_masks);

}  // namespace sconce
