// A change of product: which model, recipe and rules judge a frame.
#include <fstream>
#include <future>
#include <nlohmann/json.hpp>

#include "api.hpp"

namespace sconce::test {
namespace {

using nlohmann::json;

constexpr const char* no_bright = R"({"fail_if":[{"score":{"above":0.5}}]})";
constexpr const char* no_dark = R"({"fail_if":[{"score":{"below":0.5}}]})";

json recipe_with(const std::string& first_label, const char* rules = nullptr) {
    json recipe{{"task", "classify"},
                {"input", {{"color", "rgb"}, {"fit", "none"}, {"width", 8}, {"height", 8}}},
                {"output", {{"activation", "none"}}},
                {"labels", {first_label, "second", "third"}}};
    if (rules != nullptr) recipe["rules"] = json::parse(rules);
    return recipe;
}

std::string write(const std::filesystem::path& path, const std::string& text) {
    std::ofstream(path) << text;
    return utf8(path);
}

std::string verdict_of(const Result& result) { return json::parse(result.json()).value("verdict", "none"); }

std::string label_from(const Model& model) { return model.run(Grey(200).frame()).classes().at(0).label; }

/// Bright frames that have all begun, of which one runs, one waits, two are in the backlog and the rest are blocked.
std::vector<std::future<Result>> crowd(const Model& model) {
    std::vector<std::future<Result>> results;
    for (std::uint64_t sent = 1; sent <= 8; ++sent) {
        results.push_back(std::async(std::launch::async, [&model, sent] {
            const Grey bright(200);
            return sent % 2 == 0 ? model.run(bright.frame())
                                 : model.submit(bright.frame(), {}, {}, SCONCE_SUBMIT_BACKLOG).wait();
        }));
        wait_until([&] { return model.statistics().submitted == sent; });
    }
    return results;
}

TEST(Changeover, FramesThatWaitKeepTheRulesOfTheirCall) {
    const Model model = open_on_cpu("gate", "queue=1;backlog=4");
    model.set_rules(no_bright);
    std::vector<std::future<Result>> results;
    const Gate gate;
    results = crowd(model);
    model.set_rules(no_dark);
    Gate::lift();
    for (std::future<Result>& result : results) EXPECT_EQ(verdict_of(result.get()), "fail");
    EXPECT_EQ(verdict_of(model.run(Grey(200).frame())), "pass");
}

TEST(Changeover, FramesThatWaitKeepTheModelOfTheirCall) {
    const Model model = open_on_cpu("gate", "queue=1;backlog=4");
    model.set_rules(no_bright);
    std::vector<std::future<Result>> results;
    std::future<void> swapped;
    const Gate gate;
    results = crowd(model);
    swapped = std::async(std::launch::async, [&] { model.swap_to(model_path("inverse")); });
    wait_until([&] { return model.health().swaps == 1; });
    Gate::lift();
    for (std::future<Result>& result : results) {
        const Result found = result.get();
        EXPECT_EQ(std::pair(level_in(found), verdict_of(found)), std::pair(200L, std::string("fail")));
    }
    swapped.get();
    EXPECT_EQ(level_in(model.run(Grey(200).frame())), 55);
}

TEST(Changeover, OneCallChangesModelRecipeAndRulesOrNoneOfThem) {
    const Model model = open_on_cpu("means");
    model.set_rules(no_bright);
    const std::string path = model_path("inverse");
    const std::string recipe = recipe_with("flange").dump();
    auto product = sized<sconce_product>();
    product.path = path.c_str();
    product.recipe = recipe.c_str();
    product.rules = R"({"fail_if": [{"label": "red"}]})";
    EXPECT_TRUE(fails(sconce_swap_product(model.handle(), &product), SCONCE_ERROR_RECIPE, "no such label"));
    EXPECT_EQ(std::pair(label_from(model), model.rules()), std::pair(std::string("red"), std::string(no_bright)));

    std::string log;
    const auto keep = [](void* all, std::int32_t /*level*/, const char* line) {
        *static_cast<std::string*>(all) += line;
    };
    check(sconce_log_to_callback(keep, &log, SCONCE_LOG_INFO));
    product.rules = no_dark;
    const sconce_status status = sconce_swap_product(model.handle(), &product);
    check(sconce_log_to_callback(nullptr, nullptr, 0));
    ASSERT_EQ(status, SCONCE_OK);
    const Result result = model.run(Grey(200).frame());
    EXPECT_STREQ(result.classes().at(0).label, "flange");
    EXPECT_EQ(std::pair(level_in(result), verdict_of(result)), std::pair(55L, std::string("fail")));
    for (const char* words : {"inverse.pt has replaced means.pt", "the given recipe", no_dark})
        EXPECT_THAT(log, testing::HasSubstr(words));

    product.options = "rules=";
    EXPECT_TRUE(fails(sconce_swap_product(model.handle(), &product), SCONCE_ERROR_OPTION, "given both"));
    product.path = nullptr;
    EXPECT_TRUE(fails(sconce_swap_product(model.handle(), &product), SCONCE_ERROR_ARGUMENT, "a path or bytes"));
}

TEST(Changeover, TheLastRecipeFileServesOnlyAModelWithoutItsOwn) {
    const auto folder = scratch_folder();
    const std::string recipe = write(folder / "first.json", recipe_with("washer", no_bright).dump());
    const Model model = open_on_cpu("means", "recipe=" + recipe);
    model.swap_to(model_path("bare"), "recipe=" + write(folder / "raw.json", R"({"task": "raw", "warm_up": [[2]]})"));
    model.swap_to(model_path("bare"));
    EXPECT_EQ(json::parse(model.describe())["recipe_origin"], utf8(folder / "raw.json"));

    std::filesystem::remove(folder / "raw.json");
    EXPECT_TRUE(fails(status_of([&] { model.swap_to(model_path("bare")); }), SCONCE_ERROR_FILE, "raw.json"));
    model.swap_to(model_path("means"), "recipe=" + recipe);
    EXPECT_EQ(label_from(model), "washer");
    model.swap_to(model_path("inverse"));
    EXPECT_EQ(std::pair(label_from(model), model.rules()), std::pair(std::string("red"), std::string("null")));
    model.swap_to(model_path("bare"));
    EXPECT_TRUE(json::parse(model.describe())["recipe_origin"].is_null()) << "it does not come back either";

    std::filesystem::copy(model_path("means"), folder / "bolt.pt");
    write(folder / "bolt.sconce.json", recipe_with("bolt").dump());
    model.swap_to(model_path("means"), "recipe=" + recipe);
    model.swap_to(utf8(folder / "bolt.pt"));
    EXPECT_EQ(label_from(model), "bolt");
}

TEST(Changeover, TheLastRulesFileServesOnlyAModelWithoutItsOwn) {
    const auto folder = scratch_folder();
    const std::string rules = write(folder / "rules.json", no_dark);
    std::filesystem::copy(model_path("means"), folder / "bolt.pt");
    write(folder / "bolt.sconce.json", recipe_with("bolt", no_bright).dump());
    const Model model = open_on_cpu("inverse", "rules=" + rules);
    model.swap_to(model_path("means"));
    EXPECT_EQ(model.rules(), no_dark);
    model.swap_to(utf8(folder / "bolt.pt"));
    EXPECT_EQ(verdict_of(model.run(Grey(200).frame())), "fail");
    model.swap_to(utf8(folder / "bolt.pt"), "rules=" + rules);
    EXPECT_EQ(verdict_of(model.run(Grey(200).frame())), "pass");
}

}  // namespace
}  // namespace sconce::test
