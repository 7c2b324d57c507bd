// Reading a model and its recipe, once: the engine and every later worker get these very bytes.
#pragma once

#include "session/model_version.hpp"

namespace sconce {

/// In both, `recipe` is JSON or null.
StagedModel source_in_file(const std::string& path, const char* recipe, const Options& options);
StagedModel source_in_memory(std::span<const std::byte> bytes, const char* recipe, const Options& options);

}  // namespace sconce
