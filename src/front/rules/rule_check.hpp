// One rule, held against what a result lists.
#pragma once

#include "result/result.hpp"
#include "rules/result_index.hpp"

namespace sconce::rules {

/// Adds the reasons of the rule with that number, and gives how many items it picks. `zones` are all that apply to it.
/// `earlier` is how many it has picked in the earlier pushes of a web.
std::uint64_t check_rule(std::uint32_t number, ResultIndex& result, ZoneRows& zones, std::uint64_t earlier,
                         std::vector<Reason>& reasons);

}  // namespace sconce::rules
