#pragma once

#include "memory/kernel.hpp"

namespace sconce {

/// Copies some rows straight from pinned host memory. A copy command for each would take longer than the whole frame.
struct GatherRows {
    const Bytes16* source;
    std::int64_t source_stride;
    Bytes16* target;
    std::int64_t target_stride;
    const std::uint32_t* rows;

    SCONCE_HD void operator()(int x, int y) const {
        const std::int64_t row = rows[y];
        target[row * target_stride + x] = source[row * source_stride + x];
    }
};

}  // namespace sconce
