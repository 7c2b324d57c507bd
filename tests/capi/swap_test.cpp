#include <atomic>
#include <future>
#include <nlohmann/json.hpp>
#include <thread>

#include "api.hpp"

namespace sconce::test {
namespace {

SCONCE_ON_EACH_DEVICE(Swap);

nlohmann::json description_of(const Model& model) { return nlohmann::json::parse(model.describe()); }

TEST_P(Swap, NoFrameIsLostOrOvertakenAndEachResultNamesItsModel) {
    const Model model = open("means");
    std::vector<std::uint64_t> ended;
    std::map<std::string, int> by_model;
    const auto note = [&](const Completion& done) {
        ended.push_back(done.tag);
        ASSERT_EQ(done.status, SCONCE_OK) << done.message;
        const std::string name = done.result.info().model_name;
        ++by_model[name];
        EXPECT_EQ(level_in(done.result), name == "means.pt" ? done.tag % 256 : 255 - done.tag % 256);
    };
    std::atomic<std::uint64_t> sent = 0;
    {
        const std::jthread camera([&](const std::stop_token& stop) {
            for (; !stop.stop_requested(); ++sent) model.submit(Grey(sent % 256).frame(sent), {}, note);
        });
        for (int turn = 0; turn < 10; ++turn) {
            wait_until([&, before = sent.load()] { return sent > before + 20; });
            model.swap_to(model_path(turn % 2 == 0 ? "inverse" : "means"));
        }
    }
    std::promise<void> drained;
    model.submit(Grey().frame(), {}, [&](const Completion& /*done*/) { drained.set_value(); });
    drained.get_future().wait();
    EXPECT_EQ(ended.size(), sent);
    EXPECT_TRUE(std::is_sorted(ended.begin(), ended.end()));
    EXPECT_EQ(by_model.size(), 2);
    EXPECT_EQ(model.health().swaps, 10);
}

TEST_P(Swap, ALoadThatFailsLeavesTheOldModelServing) {
    const Model model = open("means");
    const Gate gate;
    const auto swap = [&](const std::string& name, const std::string& options = "") {
        return status_of([&] { model.swap_to(model_path(name), options); });
    };
    EXPECT_TRUE(fails(swap("absent"), SCONCE_ERROR_FILE, "absent.pt"));
    EXPECT_TRUE(fails(sconce_swap_memory(model.handle(), "junk", 4, nullptr, nullptr), SCONCE_ERROR_MODEL,
                      "not a TorchScript"));
    EXPECT_TRUE(fails(swap("drifting"), SCONCE_ERROR_SELF_CHECK, "network diverged"));
    EXPECT_TRUE(fails(swap("inverse", "isolate=off"), SCONCE_ERROR_OPTION, "belongs to the handle"));
    EXPECT_EQ(level_in(model.run(Grey(7).frame())), 7);
    EXPECT_EQ(model.health().swaps, 0);
}

TEST_P(Swap, AModelThatDoesNotFitBesideTheOldOneCostsThatNoFrame) {
    // Each takes its weights and as much again while it runs. A GPU's pool has its workspaces besides.
    const Model model = open("heavy", GetParam() == "cpu" ? "memory_limit=85MB" : "memory_limit=100MB");
    std::atomic<int> frames = 0;
    const std::jthread camera([&](const std::stop_token& stop) {
        for (; !stop.stop_requested(); ++frames)
            EXPECT_EQ(status_of([&] { model.run(Grey(7).frame()); }), SCONCE_OK) << sconce_last_error();
    });
    for (int turn = 0; turn < 3; ++turn) {
        EXPECT_TRUE(
            fails(status_of([&] { model.swap_to(model_path("heavy")); }), SCONCE_ERROR_OUT_OF_MEMORY, "memory_limit="));
        wait_until([&, before = frames.load()] { return frames > before + 1; });
    }
}

TEST_P(Swap, OptionsStayUnlessTheyAreGivenAndResultsAndBuffersOutliveIt) {
    const Model model = open("means", "lanes=2");
    const Buffer lent = model.lend(1);
    *lent.data() = 9;
    const sconce_frame pixel = frame(lent.data(), 1, 1, 1, SCONCE_PIXEL_MONO8);
    const Result old = model.run(pixel);
    const std::string bytes = read_file(model_path("inverse"));
    check(sconce_swap_memory(model.handle(), bytes.data(), bytes.size(), nullptr, "priority=low"));
    EXPECT_EQ(level_in(model.run(pixel)), 246);
    EXPECT_EQ(std::pair(level_in(old), std::string(old.info().model_name)), std::pair(9L, std::string("means.pt")));
    model.swap_to(model_path("means"));
    EXPECT_EQ(description_of(model)["lanes"], 2);
    EXPECT_EQ(description_of(model)["priority"], "low");
}

TEST_P(Swap, RequestsThatWaitForTheOldModelToFinishCanBeCancelledOrReleased) {
    std::optional model = open("gate");
    const Gate gate;
    const Request running = model->submit(Grey(1).frame());
    wait_until([] { return Gate::entered() == 1; });
    auto swapped = std::async(std::launch::async, [handle = model->handle()] {
        return sconce_swap(handle, model_path("inverse").c_str(), nullptr);
    });
    wait_until([&] { return model->health().swaps == 1; });
    const std::array held{model->submit(Grey(2).frame()), model->submit(Grey(3).frame())};
    held[0].cancel();
    const std::jthread releaser([&] { model.reset(); });
    for (const Request& request : held) EXPECT_EQ(status_of([&] { request.wait(); }), SCONCE_ERROR_CANCELLED);
    Gate::lift();
    EXPECT_EQ(level_in(running.wait()), 1);
    EXPECT_EQ(swapped.get(), SCONCE_OK);
}

}  // namespace
}  // namespace sconce::test
