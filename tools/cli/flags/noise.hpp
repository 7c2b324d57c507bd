// The frames of bench and soak.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace sconce::cli {

/// BGR8 pixels, the same on every run.
struct Noise {
    /// `size` is the value of --size.
    explicit Noise(const std::string& size);

    std::uint32_t width = 0, height = 0;
    std::vector<std::uint8_t> bytes;
};

}  // namespace sconce::cli
