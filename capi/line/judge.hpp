#pragma once

#include "line/rules.hpp"
#include "result.hpp"

namespace sconce::line {

/// Whatever cannot be judged, such as NaN or a list that is missing, is a reason too.
Judgement judge(const Rules& rules, const ResultBlock& block);

}  // namespace sconce::line
