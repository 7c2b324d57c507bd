#include "flags/noise.hpp"

#include <charconv>
#include <random>
#include <stdexcept>

namespace sconce::cli {

Noise::Noise(const std::string& size) {
    const char* end = size.data() + size.size();
    const char* cross = std::from_chars(size.data(), end, width).ptr;
    const bool whole = *cross == 'x' && std::from_chars(cross + 1, end, height).ptr == end;
    if (!whole || width == 0 || height == 0 || std::uint64_t{width} * height > 1U << 30)
        throw std::runtime_error("--size is \"" + size + "\", but must be like 1920x1080, and at most 2^30 pixels");
    bytes.resize(std::size_t{width} * height * 3);
    for (std::minstd_rand random; std::uint8_t & byte : bytes) byte = static_cast<std::uint8_t>(random() >> 8);
}

}  // namespace sconce::cli
