#include "cpu/processor.hpp"

#include <array>
#include <cstdint>

#if defined(SCONCE_WITH_AVX) && defined(_MSC_VER)
#include <intrin.h>
#elif defined(SCONCE_WITH_AVX)
#include <cpuid.h>
#endif

namespace sconce::cpu {
namespace {

enum Register : std::uint8_t { eax, ebx, ecx, edx };

/// One bit of what CPUID says.
bool has([[maybe_unused]] int leaf, [[maybe_unused]] int part, Register place, int bit) {
    std::array<unsigned, 4> flags{};
#if defined(SCONCE_WITH_AVX) && defined(_MSC_VER)
    __cpuidex(reinterpret_cast<int*>(flags.data()), leaf, part);
#elif defined(SCONCE_WITH_AVX)
    __get_cpuid_count(static_cast<unsigned>(leaf), static_cast<unsigned>(part), &flags[eax], &flags[ebx], &flags[ecx],
                      &flags[edx]);
#endif
    return (flags[place] >> bit & 1) != 0;
}

/// The registers that the system saves when it changes threads.
std::uint64_t saved_registers() {
    if (!has(1, 0, ecx, 27)) return 0;
    std::uint64_t saved = 0;
#if defined(SCONCE_WITH_AVX) && defined(_MSC_VER) && !defined(__clang__)
    saved = _xgetbv(0);
#elif defined(SCONCE_WITH_AVX)
    __asm__("xgetbv" : "=a"(saved) : "c"(0) : "edx");
#endif
    return saved;
}

}  // namespace

std::string_view widest_instructions() {
    const std::uint64_t saved = saved_registers();
    const bool has_fma = has(1, 0, ecx, 12);
    if (!has_fma || !has(7, 0, ebx, 5) || (saved & 0x06) != 0x06) return "";
    return has(7, 0, ebx, 16) && (saved & 0xE0) == 0xE0 ? "AVX512" : "AVX2";
}

bool has_vnni() { return has(7, 0, ecx, 11) || has(7, 1, eax, 4); }

}  // namespace sconce::cpu
