// What Sconce refuses before it allocates. docs/models.md lists the same figures.
#pragma once

#include <cstdint>

namespace sconce {

/// Twice a line-scan image of 16,384 x 32,768.
constexpr std::uint64_t max_pixels = 1U << 30;
constexpr std::uint64_t max_side = 1U << 20;

/// OpenCV counts a file's bytes in an int.
constexpr std::uint64_t max_image_bytes = INT32_MAX;

constexpr std::uint64_t max_model_bytes = 8'000'000'000;

/// For a labels file too.
constexpr std::uint64_t max_recipe_bytes = 16'000'000;
constexpr int max_recipe_depth = 16;

}  // namespace sconce
