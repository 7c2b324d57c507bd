// Runs a kernel on a stream's device. Each unit lists its kernels once more in a .cu file, which builds them for CUDA.
#pragma once

#include <cstdint>
#include <functional>

#include "memory/device.hpp"
#include "memory/kernel.hpp"

namespace sconce {

template <class Kernel>
void launch_grid_cuda(void* stream, int width, int height, const Kernel& kernel);

template <class Kernel>
void launch_teams_cuda(void* stream, int rows, const Kernel& kernel);

/// Shares ranges of rows among LibTorch's CPU threads.
void parallel_rows(int width, int height, const std::function<void(int, int)>& work);

/// Calls kernel(x, y) for every point.
template <class Kernel>
void launch_grid(Stream& stream, int width, int height, const Kernel& kernel) {
#ifdef SCONCE_WITH_CUDA
    if (!stream.device().is_cpu()) return launch_grid_cuda(stream.native(), width, height, kernel);
#endif
    static_cast<void>(stream);
    parallel_rows(width, height, [&kernel, width](int first, int last) {
        const Kernel own = kernel;  // a copy that no store through a byte pointer can alias
        const int columns = width;
        for (int y = first; y < last; ++y) {
            for (int x = 0; x < columns; ++x) own(x, y);
        }
    });
}

/// Calls kernel(team, row) from every worker of one team for each row.
template <class Kernel>
void launch_teams(Stream& stream, int rows, const Kernel& kernel) {
#ifdef SCONCE_WITH_CUDA
    if (!stream.device().is_cpu()) return launch_teams_cuda(stream.native(), rows, kernel);
#endif
    static_cast<void>(stream);
    Solo team;
    for (int row = 0; row < rows; ++row) kernel(team, row);
}

}  // namespace sconce
