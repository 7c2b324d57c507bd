#include "memory/launch.hpp"

#include <ATen/Parallel.h>

#include <algorithm>

namespace sconce {

void parallel_rows(int width, int height, const std::function<void(int, int)>& work) {
    constexpr int points_worth_a_thread = 16384;
    at::parallel_for(0, height, std::max(1, points_worth_a_thread / width), [&](std::int64_t first, std::int64_t last) {
        work(static_cast<int>(first), static_cast<int>(last));
    });
}

}  // namespace sconce
