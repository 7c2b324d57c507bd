#include "memory/host_pool.hpp"

#include <algorithm>

#include "os/pages.hpp"
#include "os/process.hpp"

// A pool would hide overruns from AddressSanitizer unless it said which bytes are handed out.
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) static_cast<void>(0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) static_cast<void>(0)
#endif

namespace sconce {
namespace {

constexpr std::uint64_t alignment = 64;
constexpr std::uint64_t smallest_segment = 1 << 20, segment_granule = 1 << 16;

std::uint64_t round_up(std::uint64_t bytes, std::uint64_t step) { return (bytes + step - 1) / step * step; }

}  // namespace

HostPool::~HostPool() { free_idle_segments(); }

void* HostPool::allocate(std::uint64_t bytes, User user) {
    if (bytes > UINT64_MAX / 2) return nullptr;
    const std::uint64_t size = round_up(bytes + 1, alignment);
    const std::lock_guard lock(mutex_);
    auto fit = idle_.lower_bound({user, size, nullptr});
    if (fit == idle_.end() || std::get<User>(*fit) != user) {
        if (!add_segment(std::max(round_up(size, segment_granule), smallest_segment), user)) return nullptr;
        fit = idle_.lower_bound({user, size, nullptr});
    }
    std::byte* start = std::get<std::byte*>(*fit);
    Block& block = blocks_.at(start);
    idle_.erase(fit);
    if (block.size > size) {
        blocks_.emplace(start + size, Block{block.size - size, block.segment, false, user});
        idle_.emplace(user, block.size - size, start + size);
    }
    block.size = size;
    block.used = true;
    usage_.in_use += size;
    ASAN_UNPOISON_MEMORY_REGION(start, bytes);
    return start;
}

bool HostPool::release(void* pointer) {
    const std::lock_guard lock(mutex_);
    auto block = blocks_.find(static_cast<std::byte*>(pointer));
    if (block == blocks_.end()) return false;
    ASAN_POISON_MEMORY_REGION(pointer, block->second.size);
    usage_.in_use -= block->second.size;
    block->second.used = false;
    absorb_next(block);
    if (block->first != block->second.segment && !std::prev(block)->second.used) {
        --block;
        idle_.erase({block->second.user, block->second.size, block->first});
        absorb_next(block);
    }
    idle_.emplace(block->second.user, block->second.size, block->first);
    return true;
}

void HostPool::trim() {
    const std::lock_guard lock(mutex_);
    free_idle_segments();
}

void HostPool::set_limit(std::uint64_t bytes) {
    const std::lock_guard lock(mutex_);
    usage_.limit = bytes;
}

PoolUsage HostPool::usage() {
    const std::lock_guard lock(mutex_);
    return usage_;
}

bool HostPool::add_segment(std::uint64_t bytes, User user) {
    // Linux promises more than it has, and then kills the process that takes it. A refusal is kinder.
    const std::uint64_t ceiling = usage_.limit != 0 ? usage_.limit : os::physical_memory_bytes() / 4 * 3;
    if (bytes > ceiling) return false;
    if (usage_.bytes + bytes > ceiling) free_idle_segments();
    if (usage_.bytes + bytes > ceiling) return false;
    std::byte* segment = os::take_pages(bytes);
    if (segment == nullptr) return false;
    ASAN_POISON_MEMORY_REGION(segment, bytes);
    blocks_.emplace(segment, Block{bytes, segment, false, user});
    idle_.emplace(user, bytes, segment);
    usage_.bytes += bytes;
    usage_.peak = std::max(usage_.peak, usage_.bytes);
    ++usage_.allocations;
    return true;
}

void HostPool::free_idle_segments() {
    for (auto block = blocks_.begin(); block != blocks_.end();) {
        const auto next = std::next(block);
        const Block found = block->second;
        const bool whole =
            block->first == found.segment && (next == blocks_.end() || next->second.segment != found.segment);
        if (whole && !found.used) {
            idle_.erase({found.user, found.size, found.segment});
            blocks_.erase(block);
            usage_.bytes -= found.size;
            ASAN_UNPOISON_MEMORY_REGION(found.segment, found.size);
            os::return_pages(found.segment, found.size);
        }
        block = next;
    }
}

void HostPool::absorb_next(Blocks::iterator block) {
    const auto next = std::next(block);
    if (next == blocks_.end() || next->second.used || next->second.segment != block->second.segment) return;
    idle_.erase({next->second.user, next->second.size, next->first});
    block->second.size += next->second.size;
    blocks_.erase(next);
}

}  // namespace sconce
