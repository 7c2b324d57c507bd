#include <atomic>
#include <future>
#include <thread>

#include "api.hpp"

namespace sconce::test {
namespace {

using namespace std::chrono_literals;

SCONCE_ON_EACH_DEVICE(Queue);

Request submit(const Model& model, std::uint8_t level, std::chrono::microseconds deadline = {}) {
    return model.submit(Grey(level).frame(level), deadline);
}

/// Returns once the frame is inside the network.
Request occupy(const Model& model, std::chrono::microseconds deadline = {}) {
    Request request = submit(model, 1, deadline);
    wait_until([] { return Gate::entered() == 1; });
    return request;
}

sconce_status end_of(const Request& request) {
    return status_of([&] { request.wait(); });
}

TEST_P(Queue, AFullOneBlocksUntilThereIsRoom) {
    const Model model = open("gate", "queue=1");
    const Gate gate;
    const Request running = occupy(model);
    const Request waiting = submit(model, 2);
    auto blocked = std::async(std::launch::async, [&] { return submit(model, 3); });
    wait_until([&] { return model.statistics().submitted == 3; });
    EXPECT_EQ(blocked.wait_for(20ms), std::future_status::timeout);
    Gate::lift();
    EXPECT_EQ(level_in(blocked.get().wait()), 3);
    EXPECT_EQ(level_in(waiting.wait()), 2);
}

TEST_P(Queue, AFullOneCanRefuseWithoutACallback) {
    std::atomic<int> calls = 0;
    {
        const Model model = open("gate", "queue=1;when_full=refuse");
        const Gate gate;
        const Request running = occupy(model);
        const Request waiting = submit(model, 2);
        EXPECT_TRUE(fails(status_of([&] { model.submit(Grey().frame(3), {}, [&](const auto&) { ++calls; }); }),
                          SCONCE_ERROR_QUEUE_FULL, "tag 3: "));
        Gate::lift();
        EXPECT_EQ(level_in(waiting.wait()), 2);
        EXPECT_EQ(model.statistics().refused, 1);
    }
    EXPECT_EQ(calls, 0);
}

TEST_P(Queue, AFullOneCanDropTheOldestThatWaits) {
    const Model model = open("gate", "queue=2;when_full=drop-oldest");
    const Gate gate;
    const Request running = occupy(model);
    const std::array later{submit(model, 2), submit(model, 3), submit(model, 4), submit(model, 5)};
    EXPECT_TRUE(fails(end_of(later[0]), SCONCE_ERROR_DROPPED, "tag 2: "));
    EXPECT_TRUE(fails(end_of(later[1]), SCONCE_ERROR_DROPPED, "tag 3: "));
    Gate::lift();
    EXPECT_EQ(level_in(running.wait()), 1);
    EXPECT_EQ(level_in(later[2].wait()), 4);
    EXPECT_EQ(level_in(later[3].wait()), 5);
    EXPECT_EQ(model.statistics().dropped, 2);
}

TEST_P(Queue, ADeadlineEndsAWaitingFrameWhileTheLaneIsBusy) {
    const Model model = open("gate", "queue=1");
    const Gate gate;
    const Request running = occupy(model);
    EXPECT_TRUE(fails(end_of(submit(model, 2, 5ms)), SCONCE_ERROR_EXPIRED, "tag 2: "));
    const Request patient = submit(model, 3, 1h);
    EXPECT_TRUE(fails(status_of([&] { submit(model, 4, 5ms); }), SCONCE_ERROR_EXPIRED, "while the queue was full"));
    Gate::lift();
    EXPECT_EQ(level_in(patient.wait()), 3);
    EXPECT_EQ(Gate::entered(), 2) << "an expired frame never reaches the network";
    EXPECT_EQ(model.statistics().expired, 2);
}

TEST_P(Queue, ALateAnswerIsNeverDelivered) {
    const Model model = open("gate");
    const Gate gate;
    const Request late = submit(model, 1, 50ms);
    EXPECT_EQ(end_of(late), SCONCE_ERROR_EXPIRED);
    Gate::lift();
    EXPECT_EQ(level_in(submit(model, 2).wait()), 2);
    EXPECT_EQ(end_of(late), SCONCE_ERROR_EXPIRED);
}

TEST_P(Queue, AWaitThatTimesOutLeavesTheRequestGoing) {
    const Model model = open("gate");
    const Gate gate;
    const Request request = occupy(model);
    EXPECT_FALSE(request.wait_for(0ms));
    EXPECT_FALSE(request.wait_for(2ms));
    Gate::lift();
    EXPECT_EQ(level_in(request.wait()), 1);
    request.cancel();
    EXPECT_EQ(level_in(request.wait()), 1);
}

TEST_P(Queue, CancellingEndsAWaitingOrARunningRequestAtOnce) {
    const Model model = open("gate");
    const Gate gate;
    for (const Request& request : {occupy(model), submit(model, 2)}) request.cancel();
    EXPECT_EQ(model.statistics().cancelled, 2);
    Gate::lift();
    EXPECT_EQ(level_in(submit(model, 3).wait()), 3);
}

TEST_P(Queue, OrdinaryPixelsAreCopiedInTheCallAndLentOnesAreReadInPlace) {
    const Model model = open("gate");
    const Gate gate;
    const Request running = occupy(model);
    Grey ordinary(10);
    const Request copied = model.submit(ordinary.frame());
    ordinary.fill({0, 0, 64, 48}, 11);

    std::optional lent = model.lend(1);
    std::uint8_t* pixel = lent->data();
    *pixel = 20;
    const Request in_place = model.submit(frame(pixel, 1, 1, 1, SCONCE_PIXEL_MONO8));
    *pixel = 21;
    lent.reset();
    const Buffer next = model.lend(1);
    EXPECT_NE(next.data(), pixel) << "a buffer is not lent again while a request reads it";
    Gate::lift();
    EXPECT_EQ(level_in(copied.wait()), 10);
    EXPECT_EQ(level_in(in_place.wait()), 21);
}

TEST_P(Queue, ReleasingTheModelEndsEveryRequestOnceBeforeItReturns) {
    std::optional model = open("gate");
    const Gate gate;
    std::vector<std::pair<std::uint64_t, sconce_status>> ended;
    std::promise<void> cancelled;
    const auto note = [&, caller = std::this_thread::get_id()](const Completion& done) {
        EXPECT_NE(std::this_thread::get_id(), caller);
        ended.emplace_back(done.tag, done.status);
        if (ended.size() == 2) cancelled.set_value();
    };
    model->submit(Grey().frame(1), {}, note);
    wait_until([] { return Gate::entered() == 1; });
    model->submit(Grey().frame(2), {}, note);
    model->submit(Grey().frame(3), {}, note);
    const std::jthread lifter([&] {
        cancelled.get_future().wait_for(1min);
        Gate::lift();
    });
    model.reset();
    EXPECT_EQ(ended, (decltype(ended){{2, SCONCE_ERROR_CANCELLED}, {3, SCONCE_ERROR_CANCELLED}, {1, SCONCE_OK}}));
}

TEST_P(Queue, ACallbackMayRunAnotherFrameAndReleaseTheModel) {
    std::optional model = open("means");
    std::promise<void> submitted;
    std::promise<long> sum;
    model->submit(Grey(5).frame(), {}, [&](const Completion& done) {
        submitted.get_future().wait();
        const long second = level_in(model->run(Grey(7).frame()));
        model.reset();
        sum.set_value(level_in(done.result) + second);
    });
    submitted.set_value();
    EXPECT_EQ(sum.get_future().get(), 12);
}

}  // namespace
}  // namespace sconce::test
