// What both sides know of a device.
#pragma once

#include <cstdint>
#include <string>

#include "base/priority.hpp"

namespace sconce {

/// In place of a GPU's index.
constexpr std::int32_t cpu_index = -1;

struct OperatorTime {
    std::string name;
    std::uint32_t calls = 0;
    double total_ms = 0;
    void fields(auto& io) { io(name, calls, total_ms); }
};

struct PoolUsage {
    std::uint64_t bytes = 0, in_use = 0, peak = 0, allocations = 0, limit = 0;
    void fields(auto& io) { io(bytes, in_use, peak, allocations, limit); }
};

struct DeviceUsage {
    PoolUsage pool;
    std::uint64_t card_used = 0, card_total = 0;
    void fields(auto& io) { io(pool, card_used, card_total); }
};

}  // namespace sconce
