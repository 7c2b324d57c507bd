// Reads back the .npy files that a run wrote.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace sconce::cli::review {

struct Tensor {
    std::string shape;  ///< As NumPy writes it.
    std::vector<double> values;
    bool is_floating = false;
};

Tensor read_tensor(const std::filesystem::path& file);

}  // namespace sconce::cli::review
