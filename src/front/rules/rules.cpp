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

Rules read_object(const JsonField& top, std::span<const StageInfo> stages) {
    top.allow({"fail_if", "ignore", "pixel_size_mm", "frame", "allow_empty", "allow_crop", "allow_top", "stage_rules"});
    Rules rules;
    std::optional<Vertex> pixel_mm;
    if (const std::optional<JsonField> size = top.field("pixel_size_mm")) {
        size->allow({"x", "y"});
        pixel_mm = {size->required("x", "a pixel's width").number(1e-9, 1e9),
                    size->required("y", "a pixel's height").number(1e-9, 1e9)};
    }
    if (const std::optional<JsonField> frame = top.field("frame")) rules.frames.emplace_back(*frame);
    rules.allows_empty = top.flag("allow_empty").value_or(false);
    rules.allows_top = top.flag("allow_top").value_or(false);
    bool any_has_place = false;
    for (const JsonField& field : top.required("fail_if", "a list of rules").list(1, 256, "rules")) {
        Rule rule = read_rule(field, stages, pixel_mm);
        if (rule.name.empty()) rule.name = cat("fail_if[", rules.fail_if.size(), ']');
        rule.allows_crop = top.flag("allow_crop").value_or(false);
        any_has_place |= has_place(rule, stages[rule.stage]);
        rules.fail_if.push_back(std::move(rule));
    }
    read_zones(top.field("ignore"), any_has_place, rules.ignored);
    return rules;
}

/// They were written for the model alone, so each image that the stage runs on is a frame to them.
void add_stage_rules(std::uint32_t stage, Rules& rules) {
    const StageInfo& info = rules.stages[stage];
    StageInfo alone = info;
    alone.name.clear();
    alone.runs_on_crops = false;
    const nlohmann::json parsed = parse(info.rules);
    const JsonField top(parsed, "rules");
    Rules own = read_object(top, std::span(&alone, 1));
    const bool allows_crop = rules.fail_if[0].allows_crop;
    for (Rule& rule : own.fail_if) {
        if (const std::optional<JsonField> zones = top.field("ignore")) rule.ignored.read(*zones);
        if (info.runs_on_crops && !rule.ignored.empty())
            fail(SCONCE_ERROR_RECIPE, "its rules have zones, which are places in a frame, but the stage runs on crops");
        rule.name = cat(info.name, ": ", rule.name);
        rule.stage = stage;
        rule.per = info.runs_on_crops ? Per::crop : Per::frame;
        rule.allows_crop |= allows_crop;
        rules.fail_if.push_back(std::move(rule));
    }
    if (!info.input) rules.frames.insert(rules.frames.end(), own.frames.begin(), own.frames.end());
}

void find_first_rules(Rules& rules) {
    rules.first_rule.resize(rules.stages.size());
    for (std::uint32_t number = 0; number < rules.fail_if.size(); ++number) {
        for (std::uint32_t stage = rules.fail_if[number].stage; !rules.first_rule[stage];) {
            rules.first_rule[stage] = number;
            if (const std::optional<StageInput>& input = rules.stages[stage].input) stage = input->stage;
        }
    }
}

}  // namespace

std::optional<Rules> read_rules(std::string_view json, const std::vector<StageInfo>& stages) {
    const nlohmann::json parsed = parse(json);
    if (parsed.is_null()) return std::nullopt;
    const JsonField top(parsed, "rules");
    Rules rules = read_object(top, stages);
    rules.stages = stages;
    const bool with_stages = !stages[0].name.empty() && top.flag("stage_rules").value_or(true);
    for (std::uint32_t stage = 0; with_stages && stage < stages.size(); ++stage) {
        try {
            if (!stages[stage].rules.empty()) add_stage_rules(stage, rules);
        } catch (const Error& error) {
            fail(error.status(), "the recipe of ", called(stages[stage]), ": ", error.what(),
                 R"(. To do without the rules in the stages' recipes, add "stage_rules": false to the pipeline's)");
        }
    }
    find_first_rules(rules);
    rules.json = parsed.dump();
    rules.sha256 = sha256(std::as_bytes(std::span(rules.json)));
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
