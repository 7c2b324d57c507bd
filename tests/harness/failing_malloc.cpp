#include "failing_malloc.hpp"

#include <atomic>
#include <cerrno>
#include <cstddef>

namespace sconce::test {
namespace {

std::atomic<bool> is_on{false}, is_lasting{false}, has_failed{false};
std::atomic<std::int64_t> left{0};

bool must_fail() {
    if (!is_on) return false;
    const std::int64_t turn = left--;
    if (turn > 0 || (turn < 0 && !is_lasting)) return false;
    has_failed = true;
    errno = ENOMEM;
    return true;
}

}  // namespace

void start_failing(std::int64_t first, bool lasting) {
    left = first;
    is_lasting = lasting;
    has_failed = false;
    is_on = true;
}

bool stop_failing() {
    is_on = false;
    return has_failed;
}

}  // namespace sconce::test

// NOLINTBEGIN: these are glibc's own names.
#pragma GCC visibility push(default)
extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t count, std::size_t size);
void* __libc_realloc(void* old, std::size_t size);

void* malloc(std::size_t size) noexcept { return sconce::test::must_fail() ? nullptr : __libc_malloc(size); }

void* calloc(std::size_t count, std::size_t size) noexcept {
    return sconce::test::must_fail() ? nullptr : __libc_calloc(count, size);
}

void* realloc(void* old, std::size_t size) noexcept {
    return sconce::test::must_fail() ? nullptr : __libc_realloc(old, size);
}
}
#pragma GCC visibility pop
// NOLINTEND
