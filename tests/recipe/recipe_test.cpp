#include "recipe/recipe.hpp"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/error.hpp"

namespace sconce {
namespace {

using nlohmann::json;
using testing::HasSubstr;

const std::string whole = R"({
  "format": 1,
  "task": "segment",
  "input": {
    "width": 512, "height": 384, "color": "rgb", "fit": "stretch", "resize": "pillow-bilinear",
    "mean": [0.485, 0.456, 0.406], "std": 0.25
  },
  "labels": ["background", "scratch", "pit"]
})";

std::string problem_with(const std::string& text) {
    try {
        parse_recipe(text, "part.sconce.json");
        return "";
    } catch (const Error& error) {
        EXPECT_EQ(error.status(), SCONCE_ERROR_RECIPE);
        EXPECT_THAT(error.what(), testing::StartsWith("part.sconce.json: "));
        return error.what();
    }
}

/// A null in the patch removes that key.
std::string patched(const char* patch) {
    json recipe = json::parse(whole);
    recipe.merge_patch(json::parse(patch));
    return recipe.dump();
}

TEST(Recipe, IsReadWithItsDefaults) {
    const Recipe recipe = parse_recipe(whole, "");
    const InputRecipe& input = recipe.input.value();
    EXPECT_EQ(std::tuple(recipe.task.id, input.width, input.height, input.color, input.fit, input.resize),
              std::tuple(SCONCE_TASK_SEGMENT, 512, 384, Color::rgb, Fit::stretch, Resize::pillow_bilinear));
    EXPECT_THAT(input.mean, testing::ElementsAre(0.485F, 0.456F, 0.406F));
    EXPECT_THAT(input.std, testing::Each(0.25F));
    EXPECT_EQ(std::tuple(recipe.output.threshold, recipe.output.regions, recipe.output.background),
              std::tuple(std::optional<float>(), true, 0));
    EXPECT_EQ(parse_recipe(patched(R"({"input": {"fit": "crop"}})"), "").input.value().short_side, 384);
}

TEST(Recipe, IsReadAsWindowsEditorsSaveIt) {
    std::string little = "\xFF\xFE";
    std::string big = "\xFE\xFF";
    for (const char letter : whole) {
        little += {letter, '\0'};
        big += {'\0', letter};
    }
    for (const std::string& text : {"\xEF\xBB\xBF" + whole, "// line 2\r\n" + whole + "\r\n", little, big}) {
        EXPECT_EQ(parse_recipe(text, "").labels.at(2), "pit");
    }
}

TEST(Recipe, EachMistakeNamesTheKeyTheValueAndTheWayOut) {
    const std::vector<std::pair<const char*, const char*>> mistakes{
        {R"({"format": 2, "novelty": 1})", "format 2, and this version of Sconce reads format 1"},
        {R"({"task": null})", "task is missing, but must be one of: classify, segment"},
        {R"({"lables": []})", R"(Did you mean "labels")"},
        {R"({"labels": ["a", 1]})", "must be a list of strings"},
        {R"({"input": null})", "input is missing"},
        {R"({"input": 3})", "input is 3, but must be a JSON object"},
        {R"({"input": {"color": null}})", "input.color is missing"},
        {R"({"input": {"fit": null}})", "input.fit is missing"},
        {R"({"input": {"resize": null}})", "input.resize is missing"},
        {R"({"input": {"resize": "bilinear"}})", R"("bilinear", but must be one of: opencv-linear)"},
        {R"({"input": {"colour": "rgb"}})", R"(Did you mean "color")"},
        {R"({"input": {"height": null}})", "input.height is missing"},
        {R"({"input": {"width": 0}})", "input.width is 0, but must be a whole number"},
        {R"({"input": {"width": 1e30}})", "whole number"},
        {R"({"input": {"width": "512"}})", "whole number"},
        {R"({"input": {"std": [1, 0, 1]}})", "positive"},
        {R"({"input": {"mean": [1, 2]}})", "a list of three"},
        {R"({"input": {"color": "gray"}})", "because the input is gray"},
        {R"({"input": {"short_side": 256}})", "has an effect only with"},
        {R"({"output": {"threshold": 1.5}})", "between 0 and 1"},
        {R"({"output": {"top": 3}})", R"(unknown key "top" in output)"},
        {R"({"input": {"significant_bits": 17}})", "from 1 to 16"},
        {R"({"input": {"significant_bit": 12}})", R"(Did you mean "significant_bits")"},
        {R"({"input": {"window": [3000, 900]}})", "input.window is [3000,900], but must be [low, high]"},
        {R"({"input": {"window": [0, 9], "scale": "z-score"}})", "input.window has an effect only without"},
        {R"({"input": {"percentiles": [1, 99]}})", "has an effect only with"},
        {R"({"input": {"scale": "percentile", "percentiles": [1, 101]}})", "from 0 to 100"},
        {R"({"sha256": "abc"})", "64 hexadecimal digits"},
        {R"({"quantized_engine": "cuda"})", "one of: x86"},
        {R"({"task": "detect", "output": {"layout": "yolo"}})", "one of: yolov5, yolov8, yolox"},
        {R"({"task": "detect", "output": {"iou": 45}})", "a number from 0 to 1"},
        {R"({"task": "detect", "output": {"coordinates": "xywh"}})", "has an effect only with"},
    };
    for (const auto& [patch, words] : mistakes) EXPECT_THAT(problem_with(patched(patch)), HasSubstr(words)) << patch;
}

TEST(Recipe, TextThatIsNoRecipeIsRefused) {
    EXPECT_THAT(problem_with("{\n\"task\" \"raw\"}"), HasSubstr("line 2"));
    EXPECT_THAT(problem_with(R"({"task": "raw", "task": "segment"})"), HasSubstr("given twice"));
    EXPECT_THAT(problem_with(std::string(100000, '[')), HasSubstr("nested"));
    EXPECT_THAT(problem_with("{\"labels\": [\"\xBB\xAE\xBA\xDB\"]}"), HasSubstr("UTF-8"));
    for (std::size_t size = 0; size < whole.size(); ++size) {
        EXPECT_THAT(problem_with(whole.substr(0, size)), HasSubstr("not valid JSON"));
    }
}

}  // namespace
}  // namespace sconce
