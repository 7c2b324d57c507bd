// AOTInductor's .pt2 packages: machine code for one device, precision and set of shapes.
#pragma once

#include "backend/network.hpp"
#include "backend/zip.hpp"

namespace sconce {

/// Also true of an exported program that was never compiled, which open_package then explains.
bool is_package(const std::vector<ZipRecord>& records);

/// As open_model_file.
std::unique_ptr<ModelFile> open_package(const std::vector<ZipRecord>& records, const std::string& name);

}  // namespace sconce
