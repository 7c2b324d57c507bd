// Runs a kernel on a stream's device. Each unit lists its kernels once more in a .cu file, which builds them for CUDA.
#pragma once

#include <cstdint>
#include <optional>

#include "memory/device.hpp"
#include "memory/kernel.hpp"

namespace sconce {

template <class Kernel>
void launch_grid_cuda(void* stream, int width, int height, const Kernel& kernel);

template <class Kernel>
void launch_teams_cuda(void* stream, int rows, const Kernel& kernel);

/// Its cudaStream_t, or nothing on the CPU.
inline std::optional<void*> gpu_stream(const Stream& stream) {
    return stream.device().is_cpu() ? std::nullopt : std::optional(stream.native());
}

/// Calls kernel(x, y) for every point, on a GPU's `stream`, or on the CPU if there is none.
///
/// The CPU prefers kernel.fill_rows(width, first, last), if there is one, which gives the same answer for whole rows.
/// While memory is being checked it does as a GPU does, so that the tests reach both forms.
template <class Kernel>
void launch_grid([[maybe_unused]] std::optional<void*> stream, int width, int height, const Kernel& kernel) {
    if (width == 0 || height == 0) return;
#ifdef SCONCE_WITH_CUDA
    if (stream) return launch_grid_cuda(*stream, width, height, kernel);
#endif
    if constexpr (requires { kernel.fill_rows(width, 0, height); }) {
        if (!checking_memory())
            return parallel_rows(width, height, [&](int first, int last) { kernel.fill_rows(width, first, last); });
    }
    parallel_rows(width, height, [&kernel, width](int first, int last) {
        const Kernel own = kernel;  // a copy that no store through a byte pointer can alias
        const int columns = width;
        for (int y = first; y < last; ++y) {
            for (int x = 0; x < columns; ++x) own(x, y);
        }
    });
}

template <class Kernel>
void launch_grid(Stream& stream, int width, int height, const Kernel& kernel) {
    launch_grid(gpu_stream(stream), width, height, kernel);
}

/// Calls kernel(team, row) from every worker of one team for each row.
template <class Kernel>
void launch_teams([[maybe_unused]] std::optional<void*> stream, int rows, const Kernel& kernel) {
#ifdef SCONCE_WITH_CUDA
    if (stream) return launch_teams_cuda(*stream, rows, kernel);
#endif
    Solo team;
    for (int row = 0; row < rows; ++row) kernel(team, row);
}

template <class Kernel>
void launch_teams(Stream& stream, int rows, const Kernel& kernel) {
    launch_teams(gpu_stream(stream), rows, kernel);
}

}  // namespace sconce
