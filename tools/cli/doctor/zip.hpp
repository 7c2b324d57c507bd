#pragma once

#include <string>
#include <utility>
#include <vector>

namespace sconce::cli {

/// A ZIP archive, without compression, of a few small files: each a UTF-8 name and its content.
std::string zip_of(const std::vector<std::pair<std::string, std::string>>& files);

}  // namespace sconce::cli
