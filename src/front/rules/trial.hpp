// One rule, held against what a result lists.
#pragma once

#include "result/result.hpp"
#include "rules/evidence.hpp"

namespace sconce::line {

/// Adds the reasons of the rule with that number, and gives how many items it picks. `zones` are all that apply to it.
/// `earlier` is how many it has picked in the earlier pushes of a web.
std::uint64_t try_rule(std::uint32_t number, Evidence& evidence, ZoneRows& zones, std::uint64_t earlier,
                       std::vector<Reason>& reasons);

}  // namespace sconce::line
