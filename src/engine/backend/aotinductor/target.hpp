// Whether a package's machine code can run here. On the wrong processor it would end the process.
#pragma once

#include "aotinductor/contents.hpp"
#include "memory/device.hpp"

namespace sconce {

/// Fails if it is for another system, processor, kind of device or version of PyTorch.
void check_machine(const PackageContents& package);

/// Fails if it is for another version of GPU.
void check_gpu(const PackageContents& package, const Device& gpu);

}  // namespace sconce
