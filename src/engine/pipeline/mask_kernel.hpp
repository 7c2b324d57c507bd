#pragma once

#include "memory/kernel.hpp"

namespace sconce {

/// Makes a grey image from a part of a mask: 255 where the class is a chosen one, and otherwise 0.
struct ShowClasses {
    const std::uint8_t* ids;  ///< At the part's top left.
    std::int64_t id_stride;
    std::uint32_t chosen[8];  ///< A bit for each class.
    std::uint8_t* levels;
    std::int64_t width;

    SCONCE_HD void operator()(int x, int y) const {
        const std::uint32_t id = ids[y * id_stride + x];
        levels[y * width + x] = (chosen[id / 32] >> id % 32 & 1U) != 0 ? 255 : 0;
    }
};

}  // namespace sconce
