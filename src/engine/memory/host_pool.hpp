#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <tuple>

#include "protocol/device_facts.hpp"

namespace sconce {

/// The CPU's caching allocator: segments from the system, cut by best fit and
/// joined again when freed. Safe from any thread.
class HostPool {
public:
    HostPool() = default;
    ~HostPool();
    HostPool(const HostPool&) = delete;
    HostPool& operator=(const HostPool&) = delete;

    /// Each has segments of its own. A buffer that a lane keeps would otherwise settle in the segment of a large
    /// tensor that has just been freed, and the next frame would need another.
    enum class User { network, lane };

    /// Aligned to 64 bytes. Null if the limit or the system refuses.
    void* allocate(std::uint64_t bytes, User user = User::network);

    /// False if the pointer is not from this pool.
    bool release(void* pointer);

    void trim();
    void set_limit(std::uint64_t bytes);
    PoolUsage usage();

private:
    struct Block {
        std::uint64_t size;
        std::byte* segment;
        bool used;
        User user;
    };
    using Blocks = std::map<std::byte*, Block>;

    bool add_segment(std::uint64_t bytes, User user);
    void free_idle_segments();
    void absorb_next(Blocks::iterator block);

    std::mutex mutex_;
    Blocks blocks_;
    std::set<std::tuple<User, std::uint64_t, std::byte*>> idle_;
    PoolUsage usage_;
};

/// From the CPU device's pool, on any thread. Fails if the pool refuses.
void* allocate_host(std::uint64_t bytes, HostPool::User user = HostPool::User::network);

/// False if the pointer is not from that pool.
bool release_host(void* pointer);

}  // namespace sconce
