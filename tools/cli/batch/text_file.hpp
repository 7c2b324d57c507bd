#pragma once

#include <string>

namespace sconce::cli {

/// The bytes of a text file without their byte order mark, and as UTF-8 if that mark says UTF-16.
std::string as_utf8(std::string bytes);

}  // namespace sconce::cli
