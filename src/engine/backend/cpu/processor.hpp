// The instructions that both the processor and the system support.
#pragma once

#include <string_view>

namespace sconce::cpu {

/// "AVX512", "AVX2" or empty.
std::string_view widest_instructions();

/// Whether it sums products of bytes in 32 bits.
bool has_vnni();

}  // namespace sconce::cpu
