#pragma once

#include "result/result.hpp"
#include "rules/rules.hpp"

namespace sconce::rules {

/// Where a web stands. Its frame is the rows that it still holds.
struct WebTally {
    std::uint64_t first_row = 0;  ///< The number of the web's first row.
    std::uint64_t top = 0;        ///< The web's row that the frame starts with.

    /// What earlier pushes have added to each count of the rules with this hash.
    std::string rules_sha256;
    std::vector<std::uint64_t> counts;
};

/// Fails, before a frame runs, if the rules cannot judge it: for want of a pixel size, or at the frame's own.
void check_can_judge(const RuleSet& rules, const FrameBlock& frame, bool is_web);

/// Advice about rules that may pass what their author means to fail.
std::vector<std::string> warnings_about(const Rules& rules);

/// The only place that can say "pass". That takes a frame that the rules were written for, in which no rule fires, and
/// of which nothing that a rule could fail went unseen. All else, such as NaN or a box that a cap dropped, is a reason.
/// `web` is null for a frame that stands alone. Otherwise its counts are brought up to date.
Judgement judge(const Rules& all, const Result& judged, const FrameBlock& frame, WebTally* web);

}  // namespace sconce::rules
