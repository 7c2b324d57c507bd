#pragma once

#include <string>
#include <vector>

namespace sconce {

/// A name for each of a package's flat outputs, from the tree that PyTorch serialised: its path, as for TorchScript.
/// Empty if the tree cannot be read.
std::vector<std::string> output_names(const std::string& spec);

}  // namespace sconce
