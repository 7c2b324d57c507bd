#include "memory/host_pool.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <span>
#include <thread>

#include "os/process.hpp"

namespace sconce {
namespace {

TEST(HostPool, PiecesNeverOverlapAndAllComeBack) {
    HostPool pool;
    std::mt19937 random(1);
    std::vector<std::span<std::uint8_t>> live(40);
    for (int turn = 0; turn < 4000; ++turn) {
        const std::size_t slot = random() % live.size();
        std::span<std::uint8_t>& piece = live[slot];
        ASSERT_EQ(std::count(piece.begin(), piece.end(), slot), std::ssize(piece));
        ASSERT_EQ(pool.release(piece.data()), !piece.empty());
        const std::size_t size = 1 + random() % (std::size_t{1} << random() % 19);
        piece = {static_cast<std::uint8_t*>(pool.allocate(size)), size};
        ASSERT_EQ(reinterpret_cast<std::uintptr_t>(piece.data()) % 64, 0);
        std::memset(piece.data(), static_cast<int>(slot), size);
    }
    for (const auto& piece : live) pool.release(piece.data());
    EXPECT_EQ(pool.usage().in_use, 0);
    pool.trim();
    EXPECT_EQ(pool.usage().bytes, 0);
}

// glibc keeps what a thread frees, once it has seen a large block freed.
TEST(HostPool, WhatALaneTrimsLeavesTheProcess) {
    constexpr std::size_t size = 20'000'000;
    HostPool pool;
    std::thread([&] {
        for (int turn = 0; turn < 3; ++turn) {
            pool.release(std::memset(pool.allocate(size), 1, size));
            const std::uint64_t before = os::process_usage().resident_bytes;
            pool.trim();
            EXPECT_LT(os::process_usage().resident_bytes + size / 2, before) << turn;
        }
    }).join();
}

TEST(HostPool, WhatALaneKeepsDoesNotSplitTheSegmentOfALargeTensor) {
    HostPool pool;
    void* tensor = pool.allocate(8'000'000);
    pool.release(tensor);
    ASSERT_NE(pool.allocate(500'000, HostPool::User::lane), nullptr);
    EXPECT_EQ(pool.allocate(8'000'000), tensor);
}

TEST(HostPool, GivesUpIdleMemoryBeforeItRefuses) {
    HostPool pool;
    pool.set_limit(10'000'000);
    void* first = pool.allocate(6'000'000);
    EXPECT_EQ(pool.allocate(7'000'000), nullptr);
    EXPECT_EQ(pool.allocate(UINT64_MAX), nullptr);
    pool.release(first);
    EXPECT_TRUE(pool.release(pool.allocate(7'000'000)));
    EXPECT_LE(pool.usage().peak, 10'000'000);
}

}  // namespace
}  // namespace sconce
