#pragma once

#include "result/result.hpp"

namespace sconce {

/// One line, with the fields of the command line's rows.
std::string result_json(const Result& result);

}  // namespace sconce
