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
    Piece& piece = pieces_.at(start);
    idle_.erase(fit);
    if (piece.size > size) {
        pieces_.emplace(start + size, Piece{piece.size - size, piece.segment, false, user});
        idle_.emplace(user, piece.size - size, start + size);
    }
    piece.size = size;
    piece.used = true;
    usage_.in_use += size;
    ASAN_UNPOISON_MEMORY_REGION(start, bytes);
    return start;
}

bool HostPool::release(void* pointer) {
    const std::lock_guard lock(mutex_);
    auto piece = pieces_.find(static_cast<std::byte*>(pointer));
    if (piece == pieces_.end()) return false;
    ASAN_POISON_MEMORY_REGION(pointer, piece->second.size);
    usage_.in_use -= piece->second.size;
    piece->second.used = false;
    absorb_next(piece);
    if (piece->first != piece->second.segment && !std::prev(piece)->second.used) {
        --piece;
        idle_.erase({piece->second.user, piece->second.size, piece->first});
        absorb_next(piece);
    }
    idle_.emplace(piece->second.user, piece->second.size, piece->first);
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
    pieces_.emplace(segment, Piece{bytes, segment, false, user});
    idle_.emplace(user, bytes, segment);
    usage_.bytes += bytes;
    usage_.peak = std::max(usage_.peak, usage_.bytes);
    ++usage_.allocations;
    return true;
}

void HostPool::free_idle_segments() {
    for (auto piece = pieces_.begin(); piece != pieces_.end();) {
        const auto next = std::next(piece);
        const Piece found = piece->second;
        const bool whole =
            piece->first == found.segment && (next == pieces_.end() || next->second.segment != found.segment);
        if (whole && !found.used) {
            idle_.erase({found.user, found.size, found.segment});
            pieces_.erase(piece);
            usage_.bytes -= found.size;
            ASAN_UNPOISON_MEMORY_REGION(found.segment, found.size);
            os::return_pages(found.segment, found.size);
        }
        piece = next;
    }
}

void HostPool::absorb_next(Pieces::iterator piece) {
    const auto next = std::next(piece);
    if (next == pieces_.end() || next->second.used || next->second.segment != piece->second.segment) return;
    idle_.erase({next->second.user, next->second.size, next->first});
    piece->second.size += next->second.size;
    pieces_.erase(next);
}

}  // namespace sconce
