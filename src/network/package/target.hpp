// Whether a package's machine code can run here. On the wrong processor it would end the process.
#pragma once

#include "memory/device.hpp"
#include "network/package/contents.hpp"

namespace sconce {

/// Fails if it is for another system, processor, kind of device or version of PyTorch.
void check_machine(const PackageContents& package);

/// Fails if it is for another generation of card.
void check_card(const PackageContents& package, const Device& card);

}  // namespace sconce
