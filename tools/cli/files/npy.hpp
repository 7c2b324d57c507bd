#pragma once

#include <sconce/sconce.h>

#include <filesystem>
#include <string>
#include <vector>

namespace sconce::cli {

/// Writes NumPy's format, version 1.0. The file appears whole or not at all.
void write_npy(const std::filesystem::path& path, const sconce_tensor& tensor);

struct NpyArray {
    std::string shape;  ///< As NumPy writes it.
    std::vector<double> values;
    bool is_floating = false;
};

/// Of a file that write_npy wrote.
NpyArray read_npy(const std::filesystem::path& file);

}  // namespace sconce::cli
