// Every backlog has a bound, and every wait has an end.
#include <atomic>
#include <future>

#include "api.hpp"

namespace sconce::test {
namespace {

using namespace std::chrono_literals;

/// Holds every completion callback until it is opened. Make it after the model, so that it goes first.
class SlowHost {
public:
    ~SlowHost() { open(); }
    void open() {
        if (!std::exchange(is_open_, true)) opened_.set_value();
    }

    Request submit(const Model& model, std::chrono::microseconds deadline = {}) const {
        return model.submit(Grey().frame(), deadline, [ready = ready_](const Completion& /*done*/) { ready.wait(); });
    }

private:
    std::promise<void> opened_;
    std::shared_future<void> ready_ = opened_.get_future();
    bool is_open_ = false;
};

TEST(Bounds, TheBacklogTakesFramesBeyondTheQueueInOrderAndCountsThem) {
    const Model model = open_on_cpu("gate", "queue=1;backlog=3");
    const Gate gate;
    const auto submit = [&](std::uint8_t level, std::chrono::microseconds deadline = {}) {
        return model.submit(Grey(level).frame(), deadline, {}, SCONCE_SUBMIT_BACKLOG);
    };
    const std::array taken{submit(1), submit(2), submit(3), submit(4), submit(5)};
    EXPECT_TRUE(fails(status_of([&] { submit(6, 20ms); }), SCONCE_ERROR_EXPIRED, "while the queue was full"));
    const sconce_health health = model.health();
    EXPECT_EQ(std::tuple(health.in_flight, health.waiting, health.expired), std::tuple(5U, 3U, 1U));
    EXPECT_GE(health.oldest_ms, 20);
    taken[3].cancel();
    const Request last = submit(7);
    Gate::lift();
    EXPECT_EQ(level_in(last.wait()), 7);
    EXPECT_EQ(level_in(taken[4].wait_for(0ms).value()), 5);
    EXPECT_GE(taken[4].wait().info().total_ms, 20);
}

TEST(Bounds, CancellingEndsACallThatWaitsForAPlace) {
    const Model model = open_on_cpu("gate", "queue=1");
    const Gate gate;
    const std::array taken{model.submit(Grey().frame()), model.submit(Grey().frame())};
    sconce_request request = nullptr;
    auto blocked = std::async(std::launch::async, [&, grey = Grey()] {
        const sconce_frame pixels = grey.frame();
        return sconce_submit(model.handle(), &pixels, nullptr, &request);
    });
    wait_until([&] { return model.statistics().submitted == 3; });
    check(sconce_cancel(request));
    EXPECT_EQ(blocked.get(), SCONCE_ERROR_CANCELLED);
}

TEST(Bounds, ResultsBehindASlowCallbackFillTheBacklog) {
    for (const std::string when_full : {"block", "refuse", "drop-oldest"}) {
        const Model model = open_on_cpu("means", "backlog=5;when_full=" + when_full);
        SlowHost host;
        for (int i = 0; i < 5; ++i) host.submit(model).wait();
        EXPECT_EQ(status_of([&] { host.submit(model, 20ms); }),
                  when_full == "block" ? SCONCE_ERROR_EXPIRED : SCONCE_ERROR_QUEUE_FULL);
        EXPECT_EQ(model.health().callbacks_waiting, 5);
        EXPECT_EQ(level_in(model.run(Grey(9).frame())), 9) << "a call without a callback adds nothing to them";
        host.open();
        wait_until([&] { return model.health().callbacks_waiting == 0; });
        host.submit(model).wait();
    }
}

TEST(Bounds, ACallDoesNotWaitForEverBehindACallbackThatIsStuck) {
    const Model model = open_on_cpu("means", "backlog=1;watchdog=2s");
    const SlowHost host;
    host.submit(model).wait();
    EXPECT_TRUE(fails(status_of([&] { host.submit(model); }), SCONCE_ERROR_QUEUE_FULL, "callback has not returned"));
}

TEST(Bounds, ACallbackCanRunAndSwapWhileCallersWaitForIt) {
    const Model model = open_on_cpu("means", "queue=1;backlog=1");
    std::promise<long> level;
    const auto first = [&](const Completion& /*done*/) {
        wait_until([&] { return model.statistics().submitted == 4; });
        const long own = level_in(model.run(Grey(3).frame()));
        model.swap_to(model_path("inverse"));
        level.set_value(own);
    };
    model.submit(Grey().frame(), {}, first).wait();
    std::array<std::future<long>, 3> callers;
    for (std::future<long>& caller : callers) {
        caller = std::async(std::launch::async, [&] {
            return level_in(model.submit(Grey(8).frame(), {}, [](const Completion& /*done*/) {}).wait());
        });
    }
    EXPECT_EQ(level.get_future().get(), 3);
    for (std::future<long>& caller : callers) EXPECT_EQ(caller.get(), 8);
}

TEST(Bounds, ANetworkThatNeverReturnsShowsAsStalledAndDoesNotHoldUpTheRelease) {
    std::optional model = open_on_cpu("gate", "watchdog=off");
    const Gate gate;
    for (int i = 0; i < 3; ++i)
        EXPECT_EQ(status_of([&] { model->submit(Grey().frame(), 50ms).wait(); }), SCONCE_ERROR_EXPIRED);
    wait_until([&] { return model->health().state == SCONCE_STATE_STALLED; });
    EXPECT_EQ(model->health().expired, 3);
    const Request patient = model->submit(Grey().frame());
    model.reset();
    EXPECT_EQ(status_of([&] { patient.wait(); }), SCONCE_ERROR_CANCELLED);
    EXPECT_EQ(level_in(open_on_cpu("means").run(Grey(4).frame())), 4);
}

TEST(Bounds, InTheHostsProcessTheWatchdogEndsTheWaitAndTheModelServesOnceItsNetworkReturns) {
    if (all_are_isolated()) GTEST_SKIP() << "the recovery tests have the worker's watchdog";
    const Model model = open_on_cpu("gate", "watchdog=1s");
    const Gate gate;
    EXPECT_TRUE(fails(status_of([&] { model.run(Grey().frame()); }), SCONCE_ERROR_WORKER_HUNG, "limit of 1 s"));
    EXPECT_TRUE(fails(status_of([&] { model.run(Grey().frame()); }), SCONCE_ERROR_UNAVAILABLE, "isolate=off"));
    EXPECT_EQ(model.health().state, SCONCE_STATE_FAILED);
    Gate::lift();
    wait_until([&] { return model.health().state == SCONCE_STATE_SERVING; });
    EXPECT_EQ(level_in(model.run(Grey(4).frame())), 4);
}

TEST(Bounds, WaitingForABatchIsNotHeldAgainstTheWatchdog) {
    const Model model = open_on_cpu("means", "batch=4;batch_delay=1.5s;watchdog=1s");
    EXPECT_EQ(level_in(model.run(Grey(4).frame())), 4);
}

TEST(Bounds, TheWatchdogIsForEachRunOfTheNetworkAndNotForAWholeLargeImage) {
    const std::string bytes = read_file(model_path("wide"));
    const char* recipe = R"({"task": "segment", "input": {"color": "gray", "fit": "tile", "width": 64, "height": 64},
                             "output": {"regions": false}})";
    const Model model = Model::from_memory(bytes.data(), bytes.size(), recipe, "device=cpu;mask=off;watchdog=1s");
    double total_ms = 0;
    for (std::uint32_t rows = 512; total_ms < 1500; rows *= 2)
        total_ms = model.run(Grey(0, 2048, rows).frame()).info().total_ms;
    EXPECT_EQ(model.health().restarts, 0);
}

}  // namespace
}  // namespace sconce::test
