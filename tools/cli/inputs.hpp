#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace sconce::cli {

struct Input {
    std::string path;
    std::string name;     ///< What its outputs are called: a relative path that no other input has.
    std::string problem;  ///< Set for a folder that cannot be listed.
};

struct Inputs {
    std::vector<Input> files;
    std::size_t passed_over = 0;  ///< Files in folders that are not named like images.
};

/// Files as they are given, and the images under each folder in the order of their paths. `out` is not entered.
Inputs find_inputs(const std::vector<std::string>& arguments, const std::filesystem::path& out);

}  // namespace sconce::cli
