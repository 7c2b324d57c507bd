// The CUDA side of launch.hpp: all the device code that is not shared with the CPU.
#pragma once

#include <algorithm>

#include "memory/cuda/check.hpp"
#include "memory/launch.hpp"

namespace sconce {

constexpr int warp_size = 32;
constexpr int block_warps = 8;

template <class Kernel>
__global__ void __launch_bounds__(warp_size* block_warps) grid_kernel(int width, int height, const Kernel kernel) {
    const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
    if (x >= width) return;
    const int step = static_cast<int>(gridDim.y * blockDim.y);
    for (int y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y); y < height; y += step) kernel(x, y);
}

/// One thread block. Every thread gets the result, combined in a fixed order.
struct BlockTeam {
    __device__ static int rank() { return static_cast<int>(threadIdx.x); }
    __device__ static int size() { return warp_size * block_warps; }

    template <class T, class Combine>
    __device__ static T reduce(T value, Combine combine) {
        __shared__ T of_warp[block_warps];
        for (int reach = warp_size / 2; reach > 0; reach /= 2) {
            value = combine(value, __shfl_xor_sync(0xFFFFFFFFU, value, reach));
        }
        __syncthreads();  // the last reduction has been read
        if (rank() % warp_size == 0) of_warp[rank() / warp_size] = value;
        __syncthreads();
        value = of_warp[0];
        for (int warp = 1; warp < block_warps; ++warp) value = combine(value, of_warp[warp]);
        return value;
    }

    __device__ static std::uint64_t largest(std::uint64_t value) {
        return reduce(value, [](std::uint64_t a, std::uint64_t b) { return a > b ? a : b; });
    }

    __device__ static float sum(float value) {
        return reduce(value, [](float a, float b) { return a + b; });
    }
};

template <class Kernel>
__global__ void __launch_bounds__(warp_size* block_warps) team_kernel(const Kernel kernel) {
    BlockTeam team;
    kernel(team, static_cast<int>(blockIdx.x));
}

template <class Kernel>
void launch_grid_cuda(void* stream, int width, int height, const Kernel& kernel) {
    constexpr int most_block_rows = 65535;
    const dim3 blocks((width + warp_size - 1) / warp_size,
                      std::min((height + block_warps - 1) / block_warps, most_block_rows));
    grid_kernel<<<blocks, dim3(warp_size, block_warps), 0, static_cast<cudaStream_t>(stream)>>>(width, height, kernel);
    check_cuda(cudaGetLastError(), "launch a kernel");
}

template <class Kernel>
void launch_teams_cuda(void* stream, int rows, const Kernel& kernel) {
    team_kernel<<<rows, warp_size * block_warps, 0, static_cast<cudaStream_t>(stream)>>>(kernel);
    check_cuda(cudaGetLastError(), "launch a kernel");
}

}  // namespace sconce

#define SCONCE_GRID_KERNEL(...) template void launch_grid_cuda(void*, int, int, const __VA_ARGS__&)
#define SCONCE_TEAM_KERNEL(...) template void launch_teams_cuda(void*, int, const __VA_ARGS__&)
