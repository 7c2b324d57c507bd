#pragma once

#include "backend/backend.hpp"

namespace sconce {

std::unique_ptr<ModelFile> open_torchscript(const ModelSource& source);

}  // namespace sconce
