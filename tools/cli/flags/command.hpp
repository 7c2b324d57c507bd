// A command is a folder NAME that calls sconce_command() and defines `Action declare_NAME(CLI::App&)`. That function
// gives the command its description and its flags.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>

#include "flags/model_flags.hpp"

namespace sconce::cli {

/// Runs once the flags are read. It throws if nothing could run.
using Action = std::function<Exit()>;

/// The flags that become the library's options. Without --verbose, the library's log shows from `log_level` up.
void add_library_flags(CLI::App& command, ModelFlags& flags, std::int32_t log_level = SCONCE_LOG_WARNING);

/// MODEL and --recipe, and those.
void add_model_flags(CLI::App& command, ModelFlags& flags, std::int32_t log_level = SCONCE_LOG_WARNING);

}  // namespace sconce::cli
