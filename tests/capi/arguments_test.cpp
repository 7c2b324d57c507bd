#include <cstring>

#include "api.hpp"

namespace sconce::test {
namespace {

class Arguments : public testing::Test {
protected:
    void TearDown() override { EXPECT_EQ(level_in(model.run(Grey(9).frame())), 9) << "the next call works"; }

    /// Runs a good frame after `spoil` has changed it.
    sconce_status run_with(const std::function<void(sconce_frame&)>& spoil) {
        sconce_frame changed = frame;
        spoil(changed);
        result = reinterpret_cast<sconce_result>(&changed);
        const sconce_status status = sconce_run(model.handle(), &changed, &result);
        EXPECT_EQ(result == nullptr, status != SCONCE_OK);
        if (status == SCONCE_OK) sconce_release(result);
        return status;
    }

    Model model = open_on_cpu("means");
    Grey grey{40};
    sconce_frame frame = grey.frame();
    sconce_result result = nullptr;
};

testing::AssertionResult names_null(sconce_status status, const std::string& argument) {
    return fails(status, SCONCE_ERROR_ARGUMENT, '"' + argument + "\" is null");
}

TEST_F(Arguments, EachNullPointerToOpenAndRunIsNamed) {
    sconce_model opened = nullptr;
    sconce_buffer buffer = nullptr;
    sconce_request request = nullptr;
    void* data = nullptr;
    EXPECT_TRUE(names_null(sconce_build_info(nullptr, 0, nullptr), "json"));
    EXPECT_TRUE(names_null(sconce_open(nullptr, nullptr, &opened), "path"));
    EXPECT_TRUE(names_null(sconce_open("part.pt", nullptr, nullptr), "model"));
    EXPECT_TRUE(names_null(sconce_open_memory(nullptr, 9, nullptr, nullptr, &opened), "bytes"));
    EXPECT_TRUE(names_null(sconce_open_memory("x", 1, nullptr, nullptr, nullptr), "model"));
    EXPECT_TRUE(names_null(sconce_describe(model.handle(), nullptr, 9, nullptr), "json"));
    EXPECT_TRUE(names_null(sconce_get_statistics(model.handle(), nullptr), "statistics"));
    EXPECT_TRUE(names_null(sconce_lend(model.handle(), 9, nullptr, &data), "buffer"));
    EXPECT_TRUE(names_null(sconce_lend(model.handle(), 9, &buffer, nullptr), "data"));
    EXPECT_TRUE(names_null(sconce_decode_file(nullptr, 0, &buffer, &frame), "path"));
    EXPECT_TRUE(names_null(sconce_decode_file("a.png", 0, nullptr, &frame), "buffer"));
    EXPECT_TRUE(names_null(sconce_decode_file("a.png", 0, &buffer, nullptr), "frame"));
    EXPECT_TRUE(names_null(sconce_run(model.handle(), nullptr, &result), "frame"));
    EXPECT_TRUE(names_null(sconce_run(model.handle(), &frame, nullptr), "result"));
    EXPECT_TRUE(names_null(sconce_run_batch(model.handle(), &frame, 2, nullptr), "results"));
    EXPECT_TRUE(names_null(sconce_run_encoded(model.handle(), nullptr, 9, 0, 0, &result), "bytes"));
    EXPECT_TRUE(names_null(sconce_run_encoded(model.handle(), "x", 1, 0, 0, nullptr), "result"));
    EXPECT_TRUE(names_null(sconce_run_tensors(model.handle(), nullptr, 1, 0, &result), "inputs"));
    EXPECT_TRUE(names_null(sconce_run_tensors(model.handle(), nullptr, 0, 0, nullptr), "result"));
    EXPECT_TRUE(names_null(sconce_submit(model.handle(), nullptr, nullptr, &request), "frame"));
    EXPECT_TRUE(names_null(sconce_submit(model.handle(), &frame, nullptr, nullptr), "request"));
    EXPECT_TRUE(names_null(sconce_wait(model.submit(frame).handle(), 0, nullptr), "result"));
    EXPECT_TRUE(fails(run_with([](auto& f) { f.planes[0].data = nullptr; }), SCONCE_ERROR_FRAME, "data is null"));
}

TEST_F(Arguments, EachNullPointerToRulesVerdictsAndShapesIsNamed) {
    const Model levels = open_on_cpu("levels");
    check(sconce_set_rules(levels.handle(), R"({"fail_if": [{}]})", nullptr));
    const Result failed = levels.run(Grey(255).frame());
    std::uint32_t count = 0;
    EXPECT_TRUE(names_null(sconce_get_rules(levels.handle(), nullptr, 999, nullptr), "json"));
    EXPECT_TRUE(names_null(sconce_result_verdict(failed.handle(), nullptr), "verdict"));
    EXPECT_TRUE(names_null(sconce_result_reason(failed.handle(), 0, nullptr), "reason"));
    EXPECT_TRUE(names_null(sconce_result_json(failed.handle(), nullptr, 9999, nullptr), "json"));
    EXPECT_TRUE(names_null(sconce_result_shape(failed.handle(), 0, nullptr), "shape"));
    EXPECT_TRUE(names_null(sconce_result_copy_contour(failed.handle(), 0, nullptr, 9, &count), "points"));
    EXPECT_TRUE(names_null(sconce_result_stage_mask(failed.handle(), 0, nullptr), "mask"));
}

TEST_F(Arguments, EachNullPointerToAResultsReadersIsNamed) {
    const Result mask = open_on_cpu("levels").run(Grey(255).frame());
    std::uint32_t count = 0;
    EXPECT_TRUE(names_null(sconce_result_get_info(mask.handle(), nullptr), "info"));
    EXPECT_TRUE(names_null(sconce_result_count(mask.handle(), SCONCE_LIST_REGIONS, nullptr), "count"));
    EXPECT_TRUE(names_null(sconce_result_item(mask.handle(), SCONCE_LIST_REGIONS, 0, nullptr), "item"));
    EXPECT_TRUE(names_null(sconce_result_copy_items(mask.handle(), SCONCE_LIST_REGIONS, nullptr, 9, &count), "items"));
    EXPECT_TRUE(names_null(sconce_result_mask(mask.handle(), nullptr), "mask"));
    EXPECT_TRUE(names_null(sconce_result_copy_mask(mask.handle(), nullptr, 9999, 0), "data"));
    EXPECT_TRUE(names_null(sconce_result_save_mask(mask.handle(), nullptr), "path"));
    EXPECT_TRUE(names_null(sconce_result_save_overlay(mask.handle(), nullptr, "a.png"), "frame"));
    EXPECT_TRUE(names_null(sconce_result_save_overlay(mask.handle(), &frame, nullptr), "path"));

    const Result raw = open_on_cpu("bare").run_tensors({{sizeof(sconce_tensor), SCONCE_TYPE_UINT8, 0, 0, {}, 1, "x"}});
    EXPECT_TRUE(names_null(sconce_result_tensor(raw.handle(), 0, nullptr), "tensor"));
    EXPECT_TRUE(names_null(sconce_result_copy_tensor(raw.handle(), 0, nullptr, 9), "data"));
    const Result timed = model.submit(frame, {}, {}, SCONCE_SUBMIT_PROFILE).wait();
    EXPECT_TRUE(names_null(sconce_result_operator(timed.handle(), 0, nullptr), "time"));
}

TEST_F(Arguments, ABufferOneByteTooShortIsRefusedWhicheverWayItsRowsRun) {
    for (const std::int64_t stride : {0, 64, -64}) {
        const auto shorten = [&](auto& f) { f.planes[0] = {f.planes[0].data, 3071, stride}; };
        EXPECT_TRUE(fails(run_with(shorten), SCONCE_ERROR_FRAME, "holds 3071 bytes"));
    }
    EXPECT_TRUE(fails(run_with([](auto& f) { f.pixel_format = SCONCE_PIXEL_BGR8; }), SCONCE_ERROR_FRAME, "need 9216"));
    EXPECT_TRUE(fails(run_with([](auto& f) { f.planes[0].stride = 63; }), SCONCE_ERROR_FRAME, "less than a row"));
}

TEST_F(Arguments, AFrameCannotRunPastALentBuffer) {
    const Buffer lent = model.lend(3072);
    EXPECT_TRUE(fails(run_with([&](auto& f) { f.planes[0].data = lent.data() + 1; }), SCONCE_ERROR_FRAME, "lent"));
}

TEST_F(Arguments, ZeroAndOverflowingSizesAreRefused) {
    const auto refused = [&](auto spoil, const char* words) {
        return fails(run_with(spoil), SCONCE_ERROR_FRAME, words);
    };
    EXPECT_TRUE(refused([](auto& f) { f.width = 0; }, "0 x 48 holds no pixels"));
    EXPECT_TRUE(refused([](auto& f) { f.height = 0; }, "64 x 0 holds no pixels"));
    EXPECT_TRUE(refused([](auto& f) { f.width = f.height = 65536; }, "above the limit"));
    EXPECT_TRUE(refused([](auto& f) { f.width = f.height = UINT32_MAX; }, "above the limit"));
    EXPECT_TRUE(refused([](auto& f) { f.planes[0].stride = INT64_MIN; }, "beyond the limit"));
    EXPECT_TRUE(refused([](auto& f) { f.planes[0].stride = INT64_MAX; }, "beyond the limit"));
    EXPECT_TRUE(refused([](auto& f) { f.planes[0].size = UINT64_MAX; }, "past the end of memory"));
    EXPECT_TRUE(refused([](auto& f) { f.roi = {UINT32_MAX, 0, 2, 2}; }, "region of interest"));
    EXPECT_TRUE(refused([](auto& f) { f.roi = {0, 40, 64, 9}; }, "region of interest"));
    EXPECT_TRUE(refused([](auto& f) { f.roi = {1, 1, 0, 0}; }, "region of interest"));
    EXPECT_TRUE(refused([](auto& f) { f.pixel_format = 0x020C00FE; }, "0x020C00FE is not supported"));
    EXPECT_TRUE(refused([](auto& f) { f.pixel_format = SCONCE_PIXEL_RGB8_PLANAR; }, "planes[1].data is null"));

    EXPECT_TRUE(fails(sconce_run_batch(model.handle(), &frame, 0, &result), SCONCE_ERROR_ARGUMENT, "count is 0"));
    EXPECT_TRUE(fails(sconce_run_batch(model.handle(), &frame, UINT32_MAX, &result), SCONCE_ERROR_ARGUMENT, "count"));
    EXPECT_TRUE(fails(status_of([&] { model.run_encoded("x", UINT64_MAX); }), SCONCE_ERROR_ARGUMENT, "limit"));
    EXPECT_TRUE(fails(status_of([&] { model.run_encoded("x", 0); }), SCONCE_ERROR_IMAGE, "empty"));
    EXPECT_TRUE(fails(status_of([&] { model.lend(0); }), SCONCE_ERROR_ARGUMENT, "0 bytes"));
    EXPECT_TRUE(fails(status_of([&] { model.lend(UINT64_MAX); }), SCONCE_ERROR_OUT_OF_MEMORY, "limit"));
}

TEST_F(Arguments, ATensorsDescriptionIsChecked) {
    const auto refused = [&](auto spoil, const char* words) {
        sconce_tensor tensor{sizeof tensor, SCONCE_TYPE_FLOAT32, 2, 0, {2, 3}, 24, grey.pixels.data(), nullptr};
        spoil(tensor);
        return fails(sconce_run_tensors(model.handle(), &tensor, 1, 0, &result), SCONCE_ERROR_ARGUMENT, words);
    };
    EXPECT_TRUE(refused([](auto& t) { t.size = 23; }, "float32 [2, 3] needs 24"));
    EXPECT_TRUE(refused([](auto& t) { t.type = 0; }, "SCONCE_TYPE_"));
    EXPECT_TRUE(refused([](auto& t) { t.rank = 9; }, "rank is 9"));
    EXPECT_TRUE(refused([](auto& t) { t.shape[0] = -1; }, "negative or too large"));
    EXPECT_TRUE(refused([](auto& t) { t.shape[0] = t.shape[1] = INT64_C(1) << 32; }, "negative or too large"));
    EXPECT_TRUE(refused([](auto& t) { t.data = nullptr; }, "null"));
}

TEST_F(Arguments, AnErrorNamesTheTagAndThePlaceInABatch) {
    std::vector frames{grey.frame(7), grey.frame(UINT64_MAX)};
    frames[1].width = 0;
    EXPECT_TRUE(
        fails(status_of([&] { model.run(frames); }), SCONCE_ERROR_FRAME, "tag 18446744073709551615: frames[1]"));
}

TEST_F(Arguments, OlderAndNewerStructsAreReadAndWrittenByTheirOwnSize) {
    EXPECT_TRUE(fails(run_with([](auto& f) { f.struct_size = 0; }), SCONCE_ERROR_ARGUMENT, "struct_size is 0"));

    sconce_frame older = grey.frame(5);
    older.struct_size = offsetof(sconce_frame, tag);
    const Result found = model.run(older);
    EXPECT_EQ(found.info().tag, 0);

    sconce_item item{offsetof(sconce_item, area), -1, 0, 0, 0, 0, 0, 99};
    check(sconce_result_item(found.handle(), SCONCE_LIST_CLASSES, 1, &item));
    EXPECT_EQ(item.id, 1);
    EXPECT_EQ(item.area, 99);

    struct Newer {
        sconce_frame frame;
        std::uint64_t more;
    };
    std::array<Newer, 2> newer{{{grey.frame(1), 0}, {grey.frame(2), 0}}};
    newer[0].frame.struct_size = sizeof(Newer);
    std::array<sconce_result, 2> results{};
    check(sconce_run_batch(model.handle(), &newer[0].frame, 2, results.data()));
    EXPECT_EQ(Result(results[0]).info().tag, 1);
    EXPECT_EQ(Result(results[1]).info().tag, 2);
}

TEST_F(Arguments, TextReportsItsSizeAndIsNeverCut) {
    std::uint64_t needed = 0;
    check(sconce_describe(model.handle(), nullptr, 0, &needed));
    std::vector<char> text(needed, '?');
    EXPECT_EQ(sconce_describe(model.handle(), text.data(), needed - 1, nullptr), SCONCE_ERROR_BUFFER_TOO_SMALL);
    EXPECT_EQ(text[0], '?');
    check(sconce_describe(model.handle(), text.data(), needed, nullptr));
    EXPECT_EQ(std::strlen(text.data()), needed - 1);
}

TEST_F(Arguments, ABadModelOrRecipeIsNamed) {
    const std::string bytes = read_file(model_path("bare"));
    const auto open = [&](std::size_t size, const char* recipe) {
        return status_of([&] { Model::from_memory(bytes.data(), size, recipe, "device=cpu"); });
    };
    EXPECT_TRUE(fails(status_of([] { open_on_cpu("absent"); }), SCONCE_ERROR_FILE, "absent.pt: No such file"));
    EXPECT_TRUE(fails(status_of([] { Model folder("."); }), SCONCE_ERROR_FILE, "it is a folder"));
    EXPECT_TRUE(fails(open(0, nullptr), SCONCE_ERROR_MODEL, "is empty"));
    EXPECT_TRUE(fails(open(bytes.size() / 2, nullptr), SCONCE_ERROR_MODEL, "cut off"));
    EXPECT_TRUE(fails(open(bytes.size(), R"({"task": "raw")"), SCONCE_ERROR_RECIPE, "not valid JSON"));
    EXPECT_EQ(open(bytes.size(), R"({"task": "raw"})"), SCONCE_OK);
}

}  // namespace
}  // namespace sconce::test
