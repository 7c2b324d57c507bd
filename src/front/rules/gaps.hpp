// What a result does not show: items that a cap dropped, and pixels that a network never saw.
#pragma once

#include "result/result.hpp"
#include "rules/result_index.hpp"

namespace sconce::rules {

struct Gap {
    enum class Cause { cap, crop, not_taken };

    Cause cause;
    std::uint32_t stage;  ///< Whose items may be missing.
    std::string text;
    double best_score = Range::none;  ///< Of those.

    /// Where it is: among the items of `list`, or in parts of the frame. With neither, it may be anywhere.
    std::int32_t list = 0;
    std::vector<std::int32_t> items;
    std::vector<Item> areas;
};

/// Those of the stages that rules depend on.
std::vector<Gap> find_gaps(ResultIndex& result, const sconce_rect& roi);

/// A reason, unless the gap cannot have hidden anything that the rule with that number would fail. That rule has picked
/// `picked` items, and `zones` are all that apply to it.
std::optional<Reason> weigh_gap(const Gap& gap, std::uint32_t number, std::uint64_t picked, ResultIndex& result,
                                ZoneRows& zones);

/// A reason if a pipeline's first step found nothing for the stages that rules are about, and the rules do not allow
/// that.
std::optional<Reason> weigh_emptiness(ResultIndex& result);

Item area_as_item(const sconce_rect& area);

}  // namespace sconce::rules
