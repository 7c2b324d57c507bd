// A result as rules look at it. What several rules need is worked out once.
#pragma once

#include "rules/rules.hpp"

namespace sconce::rules {

/// A key point with a lower score is hidden, and its place is a guess.
constexpr double seen_keypoint_score = 0.5;

class ResultIndex {
public:
    /// The first two must outlive this. `frame_pixel` is the frame's own pixel size, if it has one.
    ResultIndex(const RuleSet& rules, const ResultBlock& block, PixelSize frame_pixel)
        : rules_(rules),
          block_(block),
          frame_pixel_(frame_pixel),
          zones_(rules.ignored, frame_pixel.or_else(rules.pixel_size)) {}

    const RuleSet& rules() const { return rules_; }
    const ResultBlock& block() const { return block_; }

    /// Those that all rules share.
    ZoneRows& zones() { return zones_; }

    const std::optional<std::vector<Item>>& items(std::int32_t list) const;
    bool has_list(std::int32_t list) const { return items(list).has_value(); }
    const Item& item(std::int32_t list, std::int32_t index) const;

    /// The places of one stage's items in a list.
    const std::vector<std::int32_t>& of_stage(std::int32_t list, std::uint32_t stage);

    /// The images that a pipeline's stage ran on.
    std::span<const CropBlock> crops(std::uint32_t stage) const;

    /// Null for the whole frame.
    const Item* parent(std::int32_t list, std::int32_t index) const { return index < 0 ? nullptr : &item(list, index); }

    PixelSize pixel_size(const Rule& rule) const { return frame_pixel_.or_else(rule.pixel_size); }

    /// NaN if it needs a key point that the box lacks, or the place of one that is hidden.
    double measure(const Item& item, const Condition& condition, const Rule& rule);

    /// Whether the zones that all rules share cover it.
    bool is_ignored(std::int32_t list, std::int32_t index);

    /// Whether a count cannot rely on it: a later stage's min_score kept it from being inspected, or it is an object
    /// that two overlapping crops both hold.
    bool is_doubtful(std::int32_t list, std::int32_t index);

private:
    /// What is known about the items of one list. Each vector is empty until it is needed.
    struct Notes {
        std::vector<std::vector<std::int32_t>> by_stage;
        std::vector<std::optional<bool>> ignored;
        std::vector<bool> doubtful;
    };

    /// The measures of the regions at one scale, each once it is needed.
    struct RegionMeasures {
        PixelSize scale;
        std::vector<std::optional<sconce_measures>> of_regions;
    };

    sconce_measures all_measures(const Item& item, PixelSize scale);
    Notes& notes(std::int32_t list);
    void mark_uninspected(std::int32_t list, std::vector<bool>& doubtful);
    void mark_repeats(std::int32_t list, std::uint32_t stage, std::vector<bool>& doubtful);

    const RuleSet& rules_;
    const ResultBlock& block_;
    PixelSize frame_pixel_;
    ZoneRows zones_;
    Notes classes_, boxes_, regions_;
    std::vector<RegionMeasures> measured_;
};

/// "pit at (3, 4)", or "the frame" for null.
std::string place_text(const Item* place);

}  // namespace sconce::rules
