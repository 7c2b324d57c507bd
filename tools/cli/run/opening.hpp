// What a run needs to know of the library's options. The library itself checks them.
#pragma once

#include <map>
#include <sconce/sconce.hpp>
#include <string>

#include "flags/model_flags.hpp"

namespace sconce::cli {

/// With the flags' options, and unless they say otherwise a queue with room for every job, so that a batch can fill.
/// For many images on the CPU, also with several lanes that share the cores.
Model open_for_a_run(const ModelFlags& flags, std::size_t images);

/// Those that may change a row, and that the model's description does not show.
std::map<std::string, std::string> options_that_change_rows(const ModelFlags& flags);

}  // namespace sconce::cli
