#include <nlohmann/json.hpp>

#include "api.hpp"

namespace sconce::test {
namespace {

sconce_status open_with(const std::string& options) {
    return status_of([&] { Model opened(model_path("means"), options); });
}

nlohmann::json description_of(const Model& model) { return nlohmann::json::parse(model.describe()); }

TEST(Options, EachMistakeIsNamed) {
    const std::vector<std::pair<std::string, std::string>> mistakes{
        {"precison=fp16", "Did you mean \"precision\""},
        {"limit=9MB", "_limit\""},
        {"fp16", "not key=value"},
        {"device=gpu", "auto, cpu, cuda or cuda:N"},
        {"device=cuda:-1", "cuda:N"},
        {"device=cpu,lanes=2", "\"cpu,lanes=2\""},
        {"precision=int4", "auto, fp32, tf32, fp16, int8"},
        {"lanes=0", "from 1 to"},
        {"queue=99999999999999999999", "from 1 to"},
        {"memory_limit=-1MB", "such as 240MB"},
        {"memory_limit=1,5GB", "such as 240MB"},
        {"memory_limit=nan", "such as 240MB"},
        {"when_full=drop", "block, refuse, drop-oldest"},
        {"watchdog=10", "such as 500ms"},
        {"open_timeout=0s", "such as 500ms"},
        {"priority=9", "low, normal, high"},
        {"isolate=off;worker=a", "cannot go with"},
        {"graphs=", "off, on"},
        {"batch_delay=5", "such as 200us"},
        {"keep_warm=11s", "up to 10s"},
        {"rules=", "the path of a file of rules"},
        {"save_failed=", "the path of a folder"},
        {"save_failed=a;save_failed_limit=0", "such as 240MB"},
        {"save_failed_limit=1GB", "only with save_failed"},
        {"lanes=1;lanes=2", "given twice"},
        {"recipe=\"a;b", "closed by a quote"},
    };
    for (const auto& [options, words] : mistakes) EXPECT_TRUE(fails(open_with(options), SCONCE_ERROR_OPTION, words));
    EXPECT_TRUE(fails(open_with("device=cuda:99"), SCONCE_ERROR_DEVICE, "cuda:99 cannot be used"));
    EXPECT_TRUE(fails(open_with("recipe=\"a;\"\"b\""), SCONCE_ERROR_FILE, "a;\"b: No such file"));
}

TEST(Options, SpacesCaseAndEmptyEntriesAreForgiven) {
    const Model model(model_path("means"), " Device = CPU ;; lanes=2; memory_limit=1.5 GiB;");
    EXPECT_EQ(description_of(model)["lanes"], 2);
    EXPECT_EQ(model.statistics().pool_limit, 1610612736);
}

TEST(Options, ASecondNumberOfThreadsIsAnError) {
    const int threads = description_of(open_on_cpu("means"))["threads"];
    EXPECT_EQ(open_with("threads=" + std::to_string(threads)), SCONCE_OK);
    EXPECT_TRUE(fails(open_with("threads=" + std::to_string(threads + 1)), SCONCE_ERROR_OPTION, "whole process"));
}

SCONCE_ON_EACH_DEVICE(Devices);

TEST_P(Devices, AModelRunsWhereItWasAskedTo) {
    const Model model = open("means");
    EXPECT_EQ(description_of(model)["device"], GetParam() == "cpu" ? "cpu" : "cuda:0");
    EXPECT_EQ(description_of(model)["precision"], "fp32");
    EXPECT_EQ(level_in(model.run(Grey(77).frame())), 77);
}

}  // namespace
}  // namespace sconce::test
