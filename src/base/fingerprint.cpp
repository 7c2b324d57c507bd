#include "base/fingerprint.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace sconce {
namespace {

using Sample = std::array<std::uint64_t, 8>;
constexpr std::uint64_t most_samples = 512;

/// 2^64 over the golden ratio, whose multiples never bunch.
constexpr std::uint64_t golden = 0x9E3779B97F4A7C15;

/// Each word has a chain of its own, so that no multiplication waits for the one before it.
void mix(Sample& chains, const std::byte* bytes, std::uint64_t size) {
    Sample words{};
    if (size >= sizeof words) {
        std::memcpy(words.data(), bytes, sizeof words);
    } else {
        std::memcpy(words.data(), bytes, static_cast<std::size_t>(size));
    }
    for (std::size_t i = 0; i < words.size(); ++i) chains[i] = std::rotl((chains[i] ^ words[i]) * golden, 29);
}

void mix(Sample& chains, const Rows& rows) {
    const std::uint64_t across = (rows.row_bytes + sizeof(Sample) - 1) / sizeof(Sample);
    const auto take = [&](std::uint64_t y, std::uint64_t column) {
        const std::uint64_t at = column * sizeof(Sample);
        mix(chains, rows.row(static_cast<std::int64_t>(y)) + at, rows.row_bytes - at);
    };
    if (across * rows.count > most_samples) {
        for (std::uint64_t i = 0; i < most_samples; ++i)
            take(i * rows.count / most_samples, (i * golden >> 32) * across >> 32);
        return;
    }
    for (std::uint64_t y = 0; y < rows.count; ++y) {
        for (std::uint64_t column = 0; column < across; ++column) take(y, column);
    }
}

}  // namespace

Fingerprint fingerprint_of(const Frame& frame) noexcept {
    Sample chains{};
    for (const Rows& rows : frame.used_planes()) mix(chains, rows);
    std::uint64_t hash = 0;
    for (const std::uint64_t chain : chains) hash = std::rotl((hash ^ chain) * golden, 29);
    return {frame.format->code, frame.roi, hash};
}

}  // namespace sconce
