#pragma once

#include <string>
#include <string_view>

#include "base/limits.hpp"

namespace sconce {

/// UTF-8 without a byte order mark, from that or from UTF-16 with one. Fails for a text above the limit.
std::string decode_text(std::string_view bytes, std::uint64_t limit = max_recipe_bytes);

}  // namespace sconce
