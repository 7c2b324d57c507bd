// Text in the host's code page. Each system has its own file, which also defines front().
#pragma once

#include <cstdint>
#include <string>

namespace sconce::flat {

inline constexpr std::int32_t utf8_code_page = 65001;

void set_code_page(std::int32_t code_page);

/// To UTF-8.
std::string from_host(const std::string& text);

/// From UTF-8. A letter that the code page lacks becomes a question mark.
std::string to_host(const std::string& text);

}  // namespace sconce::flat
