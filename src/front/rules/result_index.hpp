// A result as rules look at it. What several rules need is worked out once.
#pragma once

#include "rules/rules.hpp"

namespace sconce::rules {

class ResultIndex {
public:
    /// Both must outlive this.
    ResultIndex(const Rules& rules, const ResultBlock& block) : rules_(rules), block_(block), zones_(rules.ignored) {}

    const Rules& rules() const { return rules_; }
    const ResultBlock& block() const { return block_; }

    /// Those that all rules share.
    ZoneRows& zones() { return zones_; }

    bool has_list(std::int32_t list) const { return items(list).has_value(); }
    const Item& item(std::int32_t list, std::int32_t index) const;

    /// The places of one stage's items in a list.
    const std::vector<std::int32_t>& of_stage(std::int32_t list, std::uint32_t stage);

    /// The images that a pipeline's stage ran on.
    std::span<const CropBlock> crops(std::uint32_t stage) const;

    /// Null for the whole frame.
    const Item* parent(std::int32_t list, std::int32_t index) const { return index < 0 ? nullptr : &item(list, index); }

    double measure(const Item& item, const Condition& condition);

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

    /// Each region's length for one size of pixel, or zero until it is needed.
    struct Lengths {
        Vertex pixel;
        std::vector<double> of_regions;
    };

    const std::optional<std::vector<Item>>& items(std::int32_t list) const;
    Notes& notes(std::int32_t list);
    void mark_uninspected(std::int32_t list, std::vector<bool>& doubtful);
    void mark_repeats(std::int32_t list, std::uint32_t stage, std::vector<bool>& doubtful);

    const Rules& rules_;
    const ResultBlock& block_;
    ZoneRows zones_;
    Notes classes_, boxes_, regions_;
    std::vector<Lengths> lengths_;
};

/// "pit at (3, 4)", or "the frame" for null.
std::string place_text(const Item* place);

}  // namespace sconce::rules
