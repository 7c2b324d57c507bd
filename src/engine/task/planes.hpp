// Masks and maps on the host, pasted together from parts.
#pragma once

#include <algorithm>
#include <cstring>

#include "task/task.hpp"

namespace sconce {

/// Copies a plane that covers `part` into one that covers `whole`. Neither has padding.
inline void paste(const void* source, const sconce_rect& part, void* target, const sconce_rect& whole,
                  std::size_t pixel_bytes) {
    for (std::size_t y = 0; y < part.height; ++y) {
        std::memcpy(
            static_cast<std::byte*>(target) + ((part.y - whole.y + y) * whole.width + part.x - whole.x) * pixel_bytes,
            static_cast<const std::byte*>(source) + y * part.width * pixel_bytes, part.width * pixel_bytes);
    }
}

/// Calls `work` with a zero of the type that holds a mask's ids.
template <class Work>
void with_id_type(std::uint32_t bytes_per_pixel, const Work& work) {
    bytes_per_pixel == 1 ? work(std::uint8_t{}) : work(std::uint16_t{});
}

inline void fill_with_background(std::span<std::byte> mask, std::uint32_t bytes_per_pixel, int background) {
    with_id_type(bytes_per_pixel, [&]<class Id>(Id) {
        std::fill_n(reinterpret_cast<Id*>(mask.data()), mask.size() / sizeof(Id),
                    static_cast<Id>(std::max(background, 0)));
    });
}

/// Planes of floats that cover a canvas, and start as zeros.
struct FloatPlanes {
    FloatPlanes(const char* name, const Shape& shape, const HostMemory& memory) {
        const HostBuffer host = memory(dense_bytes(Type::float32, shape), Purpose::output);
        std::fill(host.bytes.begin(), host.bytes.end(), std::byte{0});
        values = reinterpret_cast<float*>(host.bytes.data());
        block = {name, Type::float32, shape, host.span};
    }

    float* values;
    TensorBlock block;
};

}  // namespace sconce
