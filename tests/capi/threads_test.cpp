#include <atomic>
#include <cstring>
#include <random>
#include <thread>

#include "api.hpp"

namespace sconce::test {
namespace {

SCONCE_ON_EACH_DEVICE(Threads);

void on_eight_threads(const std::function<void(unsigned)>& work) {
    std::array<std::jthread, 8> threads;
    for (unsigned i = 0; i < threads.size(); ++i) threads[i] = std::jthread(work, i);
}

TEST_P(Threads, EightWithADifferentImageForEachRequestAllGetTheirOwnAnswers) {
    for (const char* options : {"", "lanes=3;queue=2", "lanes=2;precision=fp16"}) {
        const Model model = open("levels", options);
        on_eight_threads([&](unsigned thread) {
            std::mt19937_64 random(thread);
            const Buffer lent = model.lend(3072);
            for (int turn = 0; turn < 60; ++turn) {
                Grey grey;
                std::vector<std::uint8_t> ids;
                for (std::uint8_t& pixel : grey.pixels)
                    pixel = static_cast<std::uint8_t>(85 * ids.emplace_back(static_cast<std::uint8_t>(random() % 4)));
                sconce_frame own = grey.frame(random());
                if (turn % 2 == 0) own.planes[0].data = std::memcpy(lent.data(), grey.pixels.data(), 3072);
                const Result result = turn % 3 == 0 ? model.submit(own).wait() : model.run(own);
                ASSERT_EQ(std::memcmp(result.mask().data, ids.data(), ids.size()), 0) << options;
                ASSERT_EQ(result.info().tag, own.tag);
            }
        });
        EXPECT_EQ(model.statistics().completed, 480);
    }
}

TEST_P(Threads, ModelsOpenAndCloseWhileAnotherRuns) {
    const Model steady = open("means");
    on_eight_threads([&](unsigned thread) {
        for (unsigned level = 0; level < (thread < 4 ? 5U : 200U); ++level) {
            const Grey grey(static_cast<std::uint8_t>(level + thread));
            ASSERT_EQ(level_in(thread < 4 ? open("means").run(grey.frame()) : steady.run(grey.frame())),
                      level + thread);
        }
    });
}

TEST_P(Threads, AmidDeadlinesCancelsAndDropsEachRequestEndsOnce) {
    std::vector<int> ends(std::size_t{8} * 200);
    std::atomic<int> turned_away = 0;
    {
        const Model model = open("means", "lanes=2;queue=3;when_full=drop-oldest");
        on_eight_threads([&](unsigned thread) {
            for (unsigned tag = thread * 200; tag < (thread + 1) * 200; ++tag) {
                const auto note = [&](const Completion& done) {
                    ++ends.at(done.tag);
                    EXPECT_TRUE(done.status != SCONCE_OK || level_in(done.result) == static_cast<long>(done.tag % 256));
                };
                const sconce_status status = status_of([&] {
                    const Request request =
                        model.submit(Grey(tag % 256).frame(tag), std::chrono::microseconds(tag % 4 * 300), note);
                    if (tag % 5 == 0) request.cancel();
                    if (tag % 7 == 0) status_of([&] { request.wait(); });
                });
                if (status != SCONCE_OK) turned_away += ++ends[tag];
            }
        });
        wait_until([&] { return model.statistics().in_flight == 0; });
        const sconce_statistics counts = model.statistics();
        EXPECT_EQ(counts.completed + counts.dropped + counts.expired + counts.cancelled, ends.size());
        EXPECT_GE(counts.expired, turned_away);
    }
    EXPECT_THAT(ends, testing::Each(1));
}

TEST_P(Threads, ReleasingAModelUnderItsCallersGivesThemErrors) {
    for (int round = 0; round < 10; ++round) {
        sconce_model model = nullptr;
        check(sconce_open(model_path("means").c_str(), ("queue=2;device=" + GetParam()).c_str(), &model));
        std::atomic<int> runs = 0;
        on_eight_threads([&](unsigned /*thread*/) {
            const Grey grey(6);
            const sconce_frame own = grey.frame();
            sconce_result result = nullptr;
            sconce_status status = SCONCE_OK;
            while ((status = sconce_run(model, &own, &result)) == SCONCE_OK) {
                EXPECT_EQ(level_in(Result(result)), 6);
                if (++runs == 30) check(sconce_release(model));
            }
            EXPECT_THAT(status, testing::AnyOf(SCONCE_ERROR_HANDLE, SCONCE_ERROR_CANCELLED)) << sconce_last_error();
        });
    }
}

TEST(LastError, BelongsToItsThread) {
    sconce_release(nullptr);
    std::jthread([] {
        EXPECT_STREQ(sconce_last_error(), "");
        sconce_get_statistics(reinterpret_cast<sconce_model>(1), nullptr);
    }).join();
    EXPECT_THAT(sconce_last_error(), testing::HasSubstr("handle is null"));
}

}  // namespace
}  // namespace sconce::test
