#pragma once

#include <sconce/sconce.h>

#include <filesystem>

namespace sconce::cli {

/// Writes NumPy's format, version 1.0. The file appears whole or not at all.
void write_npy(const std::filesystem::path& path, const sconce_tensor& tensor);

}  // namespace sconce::cli
