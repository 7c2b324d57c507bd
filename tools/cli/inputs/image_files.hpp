#pragma once

#include <filesystem>

namespace sconce::cli {

/// Whether it has an image's extension, or else starts as an image does.
bool is_an_image(const std::filesystem::path& file);

}  // namespace sconce::cli
