#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "base/blocks.hpp"

namespace sconce {

/// The CPU's counterpart of LibTorch's CUDA caching allocator: segments from the system, cut by best fit and
/// joined again when freed. Safe from any thread.
class HostPool {
public:
    HostPool() = default;
    ~HostPool();
    HostPool(const HostPool&) = delete;
    HostPool& operator=(const HostPool&) = delete;

    /// Aligned to 64 bytes. Null if the limit or the system refuses.
    void* allocate(std::uint64_t bytes);

    /// False if the pointer is not from this pool.
    bool release(void* pointer);

    void trim();
    void set_limit(std::uint64_t bytes);
    PoolUsage usage();

private:
    struct Piece {
        std::uint64_t size;
        std::byte* segment;
        bool used;
    };
    using Pieces = std::map<std::byte*, Piece>;

    bool add_segment(std::uint64_t bytes);
    void free_idle_segments();
    void absorb_next(Pieces::iterator piece);

    std::mutex mutex_;
    Pieces pieces_;
    std::set<std::pair<std::uint64_t, std::byte*>> idle_;
    PoolUsage usage_;
};

}  // namespace sconce
