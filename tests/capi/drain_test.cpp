// A station stops cleanly: it waits for the frames under way, and hears of each one that is ended instead.
#include <future>
#include <map>
#include <mutex>
#include <thread>

#include "api.hpp"

namespace sconce::test {
namespace {

using namespace std::chrono_literals;

/// How each tag has ended. Make it before the model.
class Statuses {
public:
    void submit(const Model& model, std::uint64_t tag) {
        model.submit(Grey().frame(tag), {}, [this](const Completion& done) {
            std::this_thread::sleep_for(5ms);
            const std::lock_guard lock(mutex_);
            statuses_[done.tag] = done.status;
        });
    }

    std::map<std::uint64_t, sconce_status> by_tag() {
        const std::lock_guard lock(mutex_);
        return statuses_;
    }

private:
    std::mutex mutex_;
    std::map<std::uint64_t, sconce_status> statuses_;
};

TEST(Drain, WaitsForEveryFrameAndItsCallbackAndLeavesTheModelOpen) {
    Statuses ended;
    const Model model = open_on_cpu("gate");
    EXPECT_TRUE(model.drain(0us));
    const Gate gate;
    for (std::uint64_t tag = 1; tag <= 5; ++tag) ended.submit(model, tag);
    auto drained = std::async(std::launch::async, [&] { return sconce_drain(model.handle(), SCONCE_WAIT_FOREVER); });
    EXPECT_EQ(drained.wait_for(30ms), std::future_status::timeout);
    Gate::lift();
    EXPECT_EQ(drained.get(), SCONCE_OK);
    EXPECT_THAT(ended.by_tag(),
                testing::AllOf(testing::SizeIs(5), testing::Each(testing::Pair(testing::_, SCONCE_OK))));
    EXPECT_EQ(level_in(model.run(Grey(9).frame())), 9);
}

TEST(Drain, CancelsWhatRemainsAtItsLimitAndNamesEachTag) {
    Statuses ended;
    const Model model = open_on_cpu("gate", "queue=2");
    const Gate gate;
    for (std::uint64_t tag = 1; tag <= 3; ++tag) ended.submit(model, tag);
    auto blocked = std::async(std::launch::async, [&] {
        return fails(status_of([&] { model.run(Grey().frame(4)); }), SCONCE_ERROR_CANCELLED, "tag 4: ");
    });
    wait_until([&] { return model.statistics().submitted == 4; });
    EXPECT_TRUE(fails(sconce_drain(model.handle(), 20'000), SCONCE_ERROR_TIMEOUT, "tags 1, 2, 3, 4: "));
    EXPECT_THAT(ended.by_tag(),
                testing::AllOf(testing::SizeIs(3), testing::Each(testing::Pair(testing::_, SCONCE_ERROR_CANCELLED))));
    EXPECT_TRUE(blocked.get());
    EXPECT_EQ(model.statistics().cancelled, 4);
    Gate::lift();
    EXPECT_EQ(level_in(model.run(Grey(9).frame())), 9);
}

TEST(Drain, KeepsItsLimitWhenACallbackIsStuckAndWorksInsideOne) {
    std::promise<void> release;
    std::promise<bool> inside;
    const std::future<void> released = release.get_future();
    std::future<bool> drained_inside = inside.get_future();
    const Model model = open_on_cpu("gate");
    Gate::lift();
    model.submit(Grey().frame(), {}, [&](const Completion& /*done*/) {
        inside.set_value(model.drain(10s));
        released.wait();
    });
    EXPECT_TRUE(drained_inside.get());
    EXPECT_TRUE(fails(sconce_drain(model.handle(), 1000), SCONCE_ERROR_TIMEOUT, "callback had not returned"));
    release.set_value();
    EXPECT_TRUE(model.drain(1min));
}

}  // namespace
}  // namespace sconce::test
