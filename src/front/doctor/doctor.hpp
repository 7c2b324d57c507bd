#pragma once

#include <string>

namespace sconce::doctor {

struct Arguments {
    std::string model, options, log_folder;  ///< Each may be empty.
};

/// Runs every check, and gives the report as JSON. Fails only for options that make no sense.
std::string examine(const Arguments& given);

}  // namespace sconce::doctor
