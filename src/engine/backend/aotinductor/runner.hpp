// All that packages need of LibTorch.
#pragma once

#include "aotinductor/contents.hpp"
#include "aotinductor/source.hpp"
#include "backend/backend.hpp"

namespace sconce {

/// Loads the package's code into the process, and its weights onto the device.
std::unique_ptr<Network> load_package(const PackageContents& package, const CompiledFacts& facts, Device& device);

/// Takes a name such as "acme::warp.default".
bool dispatcher_has(const std::string& target);

/// Takes a name such as "avx512_f". Asking for AMX also obtains the system's permission to use it.
bool processor_has(const std::string& feature);

}  // namespace sconce
