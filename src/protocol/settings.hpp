// What the host asks of a model, and of one request.
#pragma once

#include <optional>
#include <vector>

#include "protocol/device_facts.hpp"

namespace sconce {

/// The options that the engine acts on. Zero means "not given".
struct Settings {
    static constexpr std::int32_t any_device = -2, cpu = cpu_index;
    std::int32_t device = any_device;  ///< Otherwise a GPU's index.
    bool half = false, graphs = true, self_check = true, rewrites = true, deterministic = false;
    std::optional<bool> regions, mask;
    std::uint64_t batch_delay_us = 0, keep_warm_us = 0;
    std::uint32_t lanes = 1, batch = 1, threads = 0;
    Priority priority = Priority::normal;
    std::uint64_t memory_limit = 0;
    std::vector<std::string> operator_libraries;  ///< Full paths.
    void fields(auto& io) {
        io(device, half, graphs, self_check, rewrites, deterministic, regions, mask, batch_delay_us, keep_warm_us,
           lanes, batch, threads, priority, memory_limit, operator_libraries);
    }
};

/// What a request wants besides its task's result.
struct Extras {
    bool profile = false, input = false;
    void fields(auto& io) { io(profile, input); }
};

}  // namespace sconce
