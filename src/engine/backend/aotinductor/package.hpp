// AOTInductor's .pt2 packages: machine code for one device, precision and set of shapes.
#pragma once

#include "backend/backend.hpp"

namespace sconce {

std::unique_ptr<ModelFile> open_package(const ModelSource& source);

}  // namespace sconce
