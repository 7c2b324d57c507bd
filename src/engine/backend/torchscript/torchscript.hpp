#pragma once

#include "backend/network.hpp"

namespace sconce {

/// As open_model_file.
std::unique_ptr<ModelFile> open_torchscript(std::span<const std::byte> bytes, const std::string& name);

}  // namespace sconce
