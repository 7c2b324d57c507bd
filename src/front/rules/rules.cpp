#include "rules/rules.hpp"

#include "base/json_field.hpp"
#include "base/limits.hpp"
#include "base/sha256.hpp"
#include "os/file.hpp"
#include "os/path.hpp"

namespace sconce::rules {
namespace {

nlohmann::json parse(std::string_view text) {
    if (text.size() > max_recipe_bytes) {
        fail(SCONCE_ERROR_RECIPE, "the rules take ", size_text(text.size()), ", which is above the limit of ",
             size_text(max_recipe_bytes));
    }
    return read_json(text, "the rules are");
}

constexpr std::size_t most_cameras = 64;

PixelSize pixel_size_in(const JsonField& object) {
    const std::optional<JsonField> size = object.field("pixel_size_mm");
    if (!size) return read_pixel_size(object);
    if (object.find("pixel_size") != nullptr) size->reject(R"("pixel_size" is given too. Keep one of them)");
    size->allow({"x", "y"});
    return {size->required("x", "a pixel's width").number(1e-9, 1e9),
            size->required("y", "a pixel's height").number(1e-9, 1e9)};
}

/// The settings of `camera` replace those of `top`, and its rules and zones come after them. It may be `top` itself.
RuleSet read_set(const JsonField& top, const JsonField& camera, const std::string& camera_name,
                 std::span<const StageTraits> stages, PixelSize pixel_size) {
    const auto holder = [&](const char* key) -> const JsonField& { return camera.find(key) != nullptr ? camera : top; };
    const auto flag = [&](const char* key) { return holder(key).flag(key).value_or(false); };
    RuleSet rules{.allows_empty = flag("allow_empty"), .allows_top = flag("allow_top"), .pixel_size = pixel_size};
    if (const std::optional<JsonField> frame = holder("frame").field("frame")) rules.frames.emplace_back(*frame);

    bool any_has_place = false;
    const auto add_rules = [&](const JsonField& object, const std::string& prefix, bool must_have_some) {
        if (!must_have_some && object.find("fail_if") == nullptr) return;
        const std::size_t first = rules.fail_if.size();
        for (const JsonField& field :
             object.required("fail_if", "a list of rules").list(must_have_some ? 1 : 0, 256, "rules")) {
            Rule rule = read_rule(field, stages, pixel_size);
            if (rule.name.empty()) rule.name = cat(prefix, "fail_if[", rules.fail_if.size() - first, ']');
            rule.allows_crop = flag("allow_crop");
            any_has_place |= has_place(rule, stages[rule.stage]);
            rules.fail_if.push_back(std::move(rule));
        }
    };
    const bool has_camera = &camera != &top;
    add_rules(top, "", !has_camera);
    if (has_camera) add_rules(camera, cat("cameras.", camera_name, '.'), rules.fail_if.empty());
    read_zones(top.field("ignore"), any_has_place, rules.ignored);
    if (has_camera) read_zones(camera.field("ignore"), any_has_place, rules.ignored);
    return rules;
}

void allow_keys(const JsonField& top) {
    top.allow({"fail_if", "ignore", "pixel_size", "pixel_size_mm", "frame", "cameras", "allow_empty", "allow_crop",
               "allow_top", "stage_rules"});
}

/// They were written for the model alone, so each image that the stage runs on is a frame to them. Only a pixel size
/// that is `fixed` comes before their own.
void add_stage_rules(std::uint32_t stage, PixelSize fixed, RuleSet& rules) {
    const StageTraits& info = rules.stages[stage];
    StageTraits alone = info;
    alone.name.clear();
    alone.runs_on_crops = false;
    const nlohmann::json parsed = parse(info.rules);
    const JsonField top(parsed, "rules");
    allow_keys(top);
    top.only_if(false, "cameras", "in the pipeline's own rules");
    RuleSet own =
        read_set(top, top, "", std::span(&alone, 1), fixed.or_else(pixel_size_in(top)).or_else(rules.pixel_size));
    const bool allows_crop = rules.fail_if[0].allows_crop;
    for (Rule& rule : own.fail_if) {
        if (const std::optional<JsonField> zones = top.field("ignore")) rule.ignored.read(*zones);
        if (info.runs_on_crops && !rule.ignored.empty())
            fail(SCONCE_ERROR_RECIPE, "its rules have zones, which are places in a frame, but the stage runs on crops");
        rule.name = cat(info.name, ": ", rule.name);
        rule.stage = stage;
        if (rule.per != Per::parent) rule.per = info.runs_on_crops ? Per::crop : Per::frame;
        rule.allows_crop |= allows_crop;
        rules.fail_if.push_back(std::move(rule));
    }
    if (!info.input) rules.frames.insert(rules.frames.end(), own.frames.begin(), own.frames.end());
}

void find_first_rules(RuleSet& rules) {
    rules.first_rule.resize(rules.stages.size());
    for (std::uint32_t number = 0; number < rules.fail_if.size(); ++number) {
        for (std::uint32_t stage = rules.fail_if[number].stage; !rules.first_rule[stage];) {
            rules.first_rule[stage] = number;
            if (const std::optional<StageInput>& input = rules.stages[stage].input) stage = input->stage;
        }
    }
}

RuleSet read_camera(const JsonField& top, const JsonField& camera, const std::string& name,
                    const std::vector<StageTraits>& stages, const ModelScale& scale) {
    const PixelSize fixed = (&camera != &top ? pixel_size_in(camera) : PixelSize()).or_else(scale.option);
    RuleSet rules = read_set(top, camera, name, stages, fixed.or_else(pixel_size_in(top)).or_else(scale.recipe));
    rules.stages = stages;
    const bool with_stages = top.flag("stage_rules").value_or(true);
    for (std::uint32_t stage = 0; with_stages && stage < stages.size(); ++stage) {
        const StageTraits& info = stages[stage];
        try {
            if (!info.name.empty() && !info.rules.empty() && info.rules != "null") add_stage_rules(stage, fixed, rules);
        } catch (const Error& error) {
            fail(error.status(), "the recipe of ", called(info), ": ", error.what(),
                 R"(. To do without the rules in the stages' recipes, add "stage_rules": false to the pipeline's)");
        }
    }
    find_first_rules(rules);
    return rules;
}

void read_cameras(const JsonField& top, const JsonField& cameras, const std::vector<StageTraits>& stages,
                  const ModelScale& scale, Rules& rules) {
    const nlohmann::json& all = cameras.json();
    if (!all.is_object() || all.empty() || all.size() > most_cameras)
        cameras.reject("must be an object with the rules of 1 to ", most_cameras, R"( cameras, as {"left": {...}} is)");
    if ((rules.json.size() - all.dump().size()) * all.size() > max_recipe_bytes)
        cameras.reject("the shared rules, once for each camera, are above the limit of ", size_text(max_recipe_bytes));
    for (const auto& entry : all.items()) {
        const std::string& name = entry.key();
        if (name.empty() || name.size() > max_camera_name || name.find('\0') != std::string::npos)
            cameras.reject("a camera's name must be text of 1 to ", max_camera_name, " bytes");
        const JsonField camera = cameras.required(name.c_str(), "an object");
        camera.allow(
            {"fail_if", "ignore", "pixel_size", "pixel_size_mm", "frame", "allow_empty", "allow_crop", "allow_top"});
        rules.cameras.emplace(name, read_camera(top, camera, name, stages, scale));
    }
}

}  // namespace

const RuleSet* Rules::for_camera(const std::string& name) const {
    const auto found = cameras.begin()->first.empty() ? cameras.begin() : cameras.find(name);
    return found != cameras.end() ? &found->second : nullptr;
}

std::optional<Rules> read_rules(std::string_view json, const std::vector<StageTraits>& stages,
                                const ModelScale& scale) {
    const nlohmann::json parsed = parse(json);
    if (parsed.is_null()) return std::nullopt;
    const JsonField top(parsed, "rules");
    allow_keys(top);
    Rules rules;
    rules.json = parsed.dump();
    rules.sha256 = sha256(std::as_bytes(std::span(rules.json)));
    if (const std::optional<JsonField> cameras = top.field("cameras")) {
        read_cameras(top, *cameras, stages, scale, rules);
    } else {
        rules.cameras.emplace("", read_camera(top, top, "", stages, scale));
    }
    return rules;
}

std::string rules_in_file(const std::string& path) {
    const std::string text = os::read_text(os::to_path(path), max_recipe_bytes);
    try {
        const nlohmann::json whole = parse(text);
        return (whole.contains("rules") ? whole["rules"] : whole).dump();
    } catch (const Error& error) {
        fail(error.status(), path, ": ", error.what());
    }
}

}  // namespace sconce::rules
