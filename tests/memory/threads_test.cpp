#include <gtest/gtest.h>

#include <algorithm>
#include <latch>
#include <stdexcept>

#include "memory/threads.hpp"

namespace sconce {
namespace {

TEST(ThreadPool, DoesEveryRowOnceHoweverItIsCut) {
    os::ThreadPool pool;
    for (int round = 0; round < 300; ++round) {
        std::vector<int> visits(static_cast<std::size_t>(1 + round % 37));
        pool.run(static_cast<int>(visits.size()), 1 + round % 5, [&](int first, int last) {
            std::for_each(visits.begin() + first, visits.begin() + last, [](int& count) { ++count; });
        });
        ASSERT_EQ(visits, std::vector<int>(visits.size(), 1));
    }
}

TEST(ThreadPool, RunsItsPartsAtOnceAndPassesOnAHelpersError) {
    os::ThreadPool pool;
    std::latch all_started(3);
    const auto fail_on_helpers = [&, caller = std::this_thread::get_id()](int /*first*/, int /*last*/) {
        all_started.arrive_and_wait();
        if (std::this_thread::get_id() != caller) throw std::range_error("from a helper");
    };
    EXPECT_THROW(pool.run(3, 3, fail_on_helpers), std::range_error);
    EXPECT_NO_THROW(pool.run(3, 3, [](int /*first*/, int /*last*/) {}));
}

}  // namespace
}  // namespace sconce
