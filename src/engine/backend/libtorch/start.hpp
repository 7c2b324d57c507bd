// LibTorch's part of a Backend, in a header that needs none of LibTorch's.
#pragma once

#include "backend/backend.hpp"

namespace sconce {

/// Makes LibTorch the engine's way to the GPUs, and its number of threads the default.
void start_libtorch();

std::string libtorch_version();

inline Backend::About about_libtorch() { return {{"libtorch", libtorch_version()}}; }

}  // namespace sconce
