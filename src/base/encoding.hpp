#pragma once

#include <string>
#include <string_view>

namespace sconce {

/// UTF-8 without a byte order mark, from that or from UTF-16 with one. Fails for a text above the limit.
std::string decode_text(std::string_view bytes);

}  // namespace sconce
