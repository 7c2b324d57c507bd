#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace sconce {

/// The FIPS 180-4 digest, as 64 lower-case hexadecimal digits.
std::string sha256(std::span<const std::byte> bytes);

}  // namespace sconce
