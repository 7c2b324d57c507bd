#include "serve/queue.hpp"

#include <gmock/gmock.h>

#include <array>
#include <atomic>
#include <thread>

namespace sconce {
namespace {

using testing::ElementsAre;

message::Run request(std::uint64_t operation, std::size_t frames) {
    return {{}, 1, operation, std::vector<FrameBlock>(frames)};
}

std::vector<std::uint64_t> operations(const std::vector<QueuedRun>& jobs) {
    std::vector<std::uint64_t> found;
    found.reserve(jobs.size());
    for (const QueuedRun& job : jobs) found.push_back(job.run.operation);
    return found;
}

TEST(EngineQueue, WaitingFramesShareARunInOrderUpToTheBatchAndNeverWithTensorsOrAStrip) {
    LaneQueue queue;
    std::uint64_t operation = 0;
    for (const std::size_t frames : {1, 2, 1, 1, 4, 1, 0, 1}) queue.push(request(++operation, frames));
    message::Run strip = request(++operation, 1);
    strip.web.emplace();
    queue.push(strip);
    EXPECT_THAT(operations(queue.pop(4)), ElementsAre(1, 2, 3));
    for (std::uint64_t alone = 4; alone <= operation; ++alone)
        EXPECT_THAT(operations(queue.pop(4)), ElementsAre(alone));
}

TEST(EngineQueue, ALaneThatWaitsToFillItsBatchGetsTheNextFramesAndStopsWhenItIsFullOrClosed) {
    LaneQueue queue;
    std::array<std::vector<QueuedRun>, 2> taken;
    {
        const std::jthread first([&] { taken[0] = queue.pop(3, std::chrono::hours(1)); });
        const std::jthread second([&] { taken[1] = queue.pop(3, std::chrono::hours(1)); });
        for (std::uint64_t operation = 1; operation <= 4; ++operation) queue.push(request(operation, 1));
        while (queue.wait_for_request({})) std::this_thread::yield();
        EXPECT_TRUE(queue.close().empty());
    }
    EXPECT_THAT((std::array{operations(taken[0]), operations(taken[1])}),
                testing::UnorderedElementsAre(ElementsAre(1, 2, 3), ElementsAre(4)));
}

TEST(EngineQueue, AmidThreadsEachJobIsTakenWithdrawnOrLeftExactlyOnce) {
    constexpr std::uint64_t each = 3000;
    LaneQueue queue;
    std::vector<std::atomic<int>> ends(4 * each);
    std::array<std::jthread, 3> lanes;
    for (std::jthread& lane : lanes) {
        lane = std::jthread([&] {
            for (std::vector<QueuedRun> jobs; !(jobs = queue.pop(3, std::chrono::microseconds(20))).empty();) {
                for (const QueuedRun& job : jobs) ++ends[job.run.operation];
            }
        });
    }
    std::array<std::jthread, 4> callers;
    for (std::uint64_t i = 0; i < callers.size(); ++i) {
        callers[i] = std::jthread([&, i] {
            for (std::uint64_t operation = i * each; operation < (i + 1) * each; ++operation) {
                queue.push(request(operation, operation % 3));
                if (operation % 3 == 0 && queue.withdraw(operation)) ++ends[operation];
            }
        });
    }
    callers = {};
    for (const QueuedRun& job : queue.close()) ++ends[job.run.operation];
    lanes = {};
    EXPECT_TRUE(std::all_of(ends.begin(), ends.end(), [](const std::atomic<int>& count) { return count == 1; }));
}

}  // namespace
}  // namespace sconce
