// Rows as a table that Excel opens correctly.
#pragma once

#include "console/json.hpp"

namespace sconce::cli {

std::string csv_header();
std::string csv_line(const Json& row);

}  // namespace sconce::cli
