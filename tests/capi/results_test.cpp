#include <atomic>
#include <future>

#include "api.hpp"

namespace sconce::test {
namespace {

SCONCE_ON_EACH_DEVICE(Results);

Grey two_marks() { return Grey().fill({2, 0, 3, 2}, 255).fill({10, 20, 30, 5}, 85); }

TEST_P(Results, RegionsComeByIndexOrAsACopy) {
    const Result result = open("levels").run(two_marks().frame());
    auto item = sized<sconce_item>();
    check(sconce_result_item(result.handle(), SCONCE_LIST_REGIONS, 0, &item));
    EXPECT_EQ(std::tuple(item.id, item.x, item.y, item.width, item.height, item.area, item.stage, item.parent),
              std::tuple(1, 10, 20, 30, 5, 150U, 0U, -1));
    EXPECT_STREQ(result.regions().at(1).label, "white");
    EXPECT_TRUE(
        fails(sconce_result_item(result.handle(), SCONCE_LIST_REGIONS, 2, &item), SCONCE_ERROR_ARGUMENT, "list of 2"));

    std::uint32_t count = 0;
    EXPECT_EQ(sconce_result_copy_items(result.handle(), SCONCE_LIST_REGIONS, &item, 1, &count),
              SCONCE_ERROR_BUFFER_TOO_SMALL);
    EXPECT_EQ(count, 2);
}

constexpr const char* no_white = R"({"fail_if": [{"label": "white"}]})";
constexpr const char* nothing_large = R"({"fail_if": [{"area": {"above": 999}}]})";

TEST_P(Results, AVerdictThatCannotBeReadIsAFail) {
    const Model model = open("levels");
    const Result unjudged = model.run(Grey().frame());
    for (const auto& [handle, status] :
         {std::pair(unjudged.handle(), SCONCE_ERROR_NOT_COMPUTED), std::pair(sconce_result{}, SCONCE_ERROR_HANDLE)}) {
        std::int32_t verdict = SCONCE_VERDICT_PASS;
        EXPECT_EQ(sconce_result_verdict(handle, &verdict), status);
        EXPECT_EQ(verdict, SCONCE_VERDICT_FAIL);
    }
    model.set_rules(no_white);
    EXPECT_TRUE(model.run(Grey().frame()).passed());
    const Result failed = model.run(two_marks().frame());
    const sconce_reason reason = failed.reasons().at(0);
    EXPECT_EQ(std::tuple(failed.passed(), reason.rule, reason.list, reason.index),
              std::tuple(false, 0U, SCONCE_LIST_REGIONS, 1));
}

TEST_P(Results, EachVerdictIsThatOfItsRevisionWhileRulesChangeAndModelsSwap) {
    const std::filesystem::path folder = scratch_folder();
    std::atomic<int> failures{0};
    {
        const Model model = open("levels", "lanes=2;save_failed=" + utf8(folder));
        model.set_rules(no_white);
        const auto inspect = [&] {
            const Grey marks = two_marks();
            for (int frame = 0; frame < 100; ++frame) {
                const Result result = model.run(marks.frame());
                EXPECT_EQ(result.passed(), result.info().rules_revision % 2 == 0);
                failures += result.passed() ? 0 : 1;
            }
        };
        const auto swap = [&] { model.swap_to(model_path("levels")); };
        std::array work{std::async(std::launch::async, inspect), std::async(std::launch::async, inspect),
                        std::async(std::launch::async, swap)};
        std::uint64_t revision = 1;
        for (std::future<void>& task : work) {
            while (task.wait_for(std::chrono::microseconds(300)) != std::future_status::ready)
                revision = model.set_rules(revision % 2 == 0 ? no_white : nothing_large);
            task.get();
        }
    }
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 2 * failures);
}

TEST_P(Results, AMaskIsCopiedAtTheCallersStrideAndPaddingIsLeftAlone) {
    const Result result = open("levels").run(two_marks().frame());
    for (const int stride : {70, -70}) {
        std::vector<std::uint8_t> copy(47 * 70 + 64, 9);
        EXPECT_EQ(sconce_result_copy_mask(result.handle(), copy.data(), copy.size() - 1, stride),
                  SCONCE_ERROR_BUFFER_TOO_SMALL);
        check(sconce_result_copy_mask(result.handle(), copy.data(), copy.size(), stride));
        const std::uint8_t* top = &copy[stride > 0 ? 0 : 47 * 70];
        EXPECT_THAT(std::vector(top, top + 6), testing::ElementsAre(0, 0, 3, 3, 3, 0));
        EXPECT_EQ(top[20 * stride + 10], 1);
        EXPECT_EQ(std::count(copy.begin(), copy.end(), 9), 47 * 6);
    }
}

TEST_P(Results, ABoxAndItsMaskOutliveTheirModel) {
    const Result result = open("corner").run(Grey().fill({3, 0, 2, 2}, 255).frame());
    const sconce_item box = result.boxes().at(0);
    EXPECT_EQ(std::tuple(box.x, box.y, box.width, box.height, box.area), std::tuple(2, 1, 4, 2, 2U));
    const sconce_box_mask mask = result.box_mask(0);
    EXPECT_EQ(std::tuple(mask.bounds.x, mask.bounds.y, mask.bounds.width, mask.bounds.height),
              std::tuple(2U, 1U, 4U, 2U));
    EXPECT_THAT(std::vector(mask.data, mask.data + 8), testing::ElementsAre(0, 1, 1, 0, 0, 0, 0, 0));
    EXPECT_TRUE(fails(status_of([&] { result.box_mask(1); }), SCONCE_ERROR_ARGUMENT, "list of 1"));
}

TEST_P(Results, AHeatMapAndAKeptInputOutliveTheirModel) {
    const Result result = [] {
        const Model model = open("glow");
        return model.submit(Grey().fill({1, 0, 1, 1}, 255).frame(), {}, {}, SCONCE_SUBMIT_KEEP_INPUT).wait();
    }();
    EXPECT_EQ(result.anomaly_score(), 1);
    for (const sconce_tensor& tensor : {result.heat_map(), result.input()}) {
        const auto* values = static_cast<const float*>(tensor.data);
        EXPECT_EQ(tensor.size, sizeof(float) * 64 * 48);
        EXPECT_THAT(std::vector(values, values + 3), testing::ElementsAre(0, 1, 0));
    }
}

TEST_P(Results, ATensorIsCopiedOut) {
    const std::array<std::int16_t, 3> values{-4, 0, 300};
    const Result result =
        open("bare").run_tensors({{sizeof(sconce_tensor), SCONCE_TYPE_INT16, 1, 0, {3}, 6, values.data()}}, 12);
    std::array<std::int16_t, 3> copy{};
    EXPECT_EQ(sconce_result_copy_tensor(result.handle(), 0, copy.data(), 5), SCONCE_ERROR_BUFFER_TOO_SMALL);
    check(sconce_result_copy_tensor(result.handle(), 0, copy.data(), 6));
    EXPECT_EQ(copy, values);
    EXPECT_EQ(result.info().tag, 12);
}

TEST_P(Results, WhatWasNotComputedIsAnErrorAndNotAnEmptyList) {
    const Result classes = open("means").run(Grey().frame());
    EXPECT_TRUE(fails(status_of([&] { classes.regions(); }), SCONCE_ERROR_NOT_COMPUTED, "no regions"));
    EXPECT_TRUE(fails(status_of([&] { classes.mask(); }), SCONCE_ERROR_NOT_COMPUTED, "no mask"));
    EXPECT_TRUE(fails(status_of([&] { classes.tensors(); }), SCONCE_ERROR_NOT_COMPUTED, "no tensors"));
    EXPECT_TRUE(fails(status_of([&] { classes.operators(); }), SCONCE_ERROR_NOT_COMPUTED, "SCONCE_SUBMIT_PROFILE"));
    EXPECT_TRUE(fails(status_of([&] { classes.boxes(); }), SCONCE_ERROR_NOT_COMPUTED, "no boxes"));
    EXPECT_TRUE(fails(status_of([&] { classes.box_mask(0); }), SCONCE_ERROR_NOT_COMPUTED, "no masks for boxes"));
    EXPECT_TRUE(fails(status_of([&] { classes.anomaly_score(); }), SCONCE_ERROR_NOT_COMPUTED, "no anomaly score"));
    EXPECT_TRUE(fails(status_of([&] { classes.heat_map(); }), SCONCE_ERROR_NOT_COMPUTED, "no heat map"));
    EXPECT_TRUE(fails(status_of([&] { classes.input(); }), SCONCE_ERROR_NOT_COMPUTED, "SCONCE_SUBMIT_KEEP_INPUT"));
    EXPECT_TRUE(open("levels").run(Grey().frame()).regions().empty());
}

TEST_P(Results, EachCarriesItsTagModelAndTimings) {
    const Result result = open("levels").run(Grey(0, 640, 480).frame(UINT64_MAX));
    const sconce_result_info info = result.info();
    EXPECT_EQ(std::tuple(info.task, info.width, info.height, info.tag),
              std::tuple(SCONCE_TASK_SEGMENT, 640U, 480U, UINT64_MAX));
    EXPECT_STREQ(info.model_name, "levels.pt");
    EXPECT_THAT(
        std::string(info.model_sha256),
        testing::AllOf(testing::SizeIs(64), testing::Each(testing::AnyOfArray(std::string("0123456789abcdef")))));
    EXPECT_THAT((std::array{info.preprocess_ms, info.network_ms, info.postprocess_ms}), testing::Each(testing::Gt(0)));
    EXPECT_LE(info.queue_ms + info.upload_ms + info.preprocess_ms + info.network_ms + info.postprocess_ms,
              info.total_ms);
}

TEST_P(Results, AProfileListsTheOperatorsAndKeepsTheAnswer) {
    const Result result =
        open("levels", "rewrites=off").submit(two_marks().frame(), {}, {}, SCONCE_SUBMIT_PROFILE).wait();
    EXPECT_THAT(result.operators(), testing::Contains(testing::AllOf(
                                        testing::Field(&sconce_operator_time::name, testing::StrEq("aten::conv2d")),
                                        testing::Field(&sconce_operator_time::calls, 1))));
    EXPECT_EQ(result.regions().size(), 2);
}

TEST_P(Results, ASavedMaskReadsBackAndAFailedSaveLeavesNothing) {
    const auto folder = scratch_folder();
    const Result result = open("levels").run(two_marks().frame());
    EXPECT_TRUE(fails(status_of([&] { result.save_mask(utf8(folder / "no" / "m.png")); }), SCONCE_ERROR_FILE, "m.png"));
    EXPECT_TRUE(fails(status_of([&] { result.save_overlay(Grey(0, 9, 9).frame(), utf8(folder / "o.png")); }),
                      SCONCE_ERROR_FRAME, "9 x 9"));
    EXPECT_TRUE(std::filesystem::is_empty(folder));

    result.save_mask(utf8(folder / u8"掩膜.png"));
    const Picture saved(utf8(folder / u8"掩膜.png"));
    const auto* ids = static_cast<const std::uint8_t*>(saved.frame().planes[0].data);
    EXPECT_EQ(std::vector(ids, ids + saved.frame().planes[0].size),
              Grey().fill({2, 0, 3, 2}, 3).fill({10, 20, 30, 5}, 1).pixels);
}

TEST_P(Results, AnErrorInTheNetworkFailsItsOwnFrameWithTheNetworksWords) {
    const Model model = open("fussy");
    EXPECT_EQ(status_of([&] { model.run(Grey(255).frame(8)); }), SCONCE_ERROR_INFERENCE);
    EXPECT_STREQ(sconce_last_error(), "tag 8: the network failed: the frame is overexposed");
    EXPECT_EQ(level_in(model.run(Grey(254).frame())), 254);
    EXPECT_EQ(model.statistics().failed, 1);
}

}  // namespace
}  // namespace sconce::test
