#pragma once

#include <cstdint>
#include <string_view>

namespace sconce::cli {

/// FNV-1a, then MurmurHash3's last step, so that the low bits are as good as the high. Shards are chosen by it: a
/// change would split a run differently on machines with different versions.
inline std::uint64_t fingerprint(std::string_view text) {
    std::uint64_t hash = 0xCBF29CE484222325;
    for (const char letter : text) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001B3;
    hash = (hash ^ hash >> 33) * 0xFF51AFD7ED558CCD;
    hash = (hash ^ hash >> 33) * 0xC4CEB9FE1A85EC53;
    return hash ^ hash >> 33;
}

}  // namespace sconce::cli
