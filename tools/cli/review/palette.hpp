#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace sconce::cli::review {

using Colour = std::array<std::uint8_t, 3>;

/// Decoding expands a palette, and two indexes may share a colour. So this gives each entry its own index as a grey
/// level, and returns what the entries were. It returns none for bytes that are not a PNG with a palette.
std::vector<Colour> swap_palette_for_indexes(std::string& png);

}  // namespace sconce::cli::review
