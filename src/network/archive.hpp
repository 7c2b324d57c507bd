// Tells what a file is before LibTorch sees it, whose own errors name neither the cause nor the way out.
#pragma once

#include <string>
#include <string_view>

namespace sconce {

/// Fails unless `bytes` are a whole and undamaged TorchScript archive.
void check_archive(std::string_view bytes, const std::string& name);

}  // namespace sconce
