#pragma once

#include "result/result.hpp"
#include "rules/rules.hpp"

namespace sconce::line {

/// What the earlier pushes of a web have added to each rule's count.
struct WebCounts {
    std::string rules_sha256;
    std::vector<std::uint64_t> of_rules;
};

/// The frame that a result is for, as its call gave it.
struct Inspected {
    std::uint32_t pixel_format = 0, width = 0, height = 0;
    sconce_rect roi{};
    bool is_web = false;          ///< Then the frame is the rows that the web still holds.
    std::uint64_t first_row = 0;  ///< The number of a web's first row.
    std::uint64_t top = 0;        ///< The web's row that the frame starts with.
    std::shared_ptr<WebCounts> counts;
};

/// The only place that can say "pass". That takes a frame that the rules were written for, in which no rule fires, and
/// of which nothing that a rule could fail went unseen. All else, such as NaN or a box that a cap dropped, is a reason.
Judgement judge(const Rules& rules, const ResultBlock& block, const Inspected& inspected);

}  // namespace sconce::line
