#include "rules/judge.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "rules/gaps.hpp"
#include "rules/rule_check.hpp"
#include "rules/size_check.hpp"

namespace sconce::rules {
namespace {

/// Zones may hide a web's leader or a splice, but no stretch as long as this.
constexpr std::uint64_t longest_ignored_rows = 65536;

/// A frame that is this many times smaller than the network's input, both ways, is not what it was trained on.
constexpr std::int64_t most_enlargement = 32;

std::string extent_text(const FrameBlock& frame) {
    const bool is_whole = frame.roi.width == frame.width && frame.roi.height == frame.height;
    return cat(frame.roi.width, " x ", frame.roi.height, is_whole ? " frame" : " region of interest");
}

bool is_implausibly_small(const RuleSet& rules, const FrameBlock& frame) {
    const auto is_stated = [&](const ExpectedFrame& expected) { return expected.states_size_of(frame); };
    if (std::ranges::any_of(rules.frames, is_stated)) return false;
    const auto dwarfs_it = [&](const StageTraits& info) {
        return !info.input && frame.roi.width * most_enlargement < info.width &&
               frame.roi.height * most_enlargement < info.height;
    };
    return (frame.roi.width == 1 && frame.roi.height == 1) || std::ranges::any_of(rules.stages, dwarfs_it);
}

void check_frame_suits(const RuleSet& rules, const FrameBlock& frame, bool is_web, std::vector<Reason>& reasons) {
    for (const ExpectedFrame& expected : rules.frames) {
        if (std::string text = expected.mismatch(frame, is_web); !text.empty())
            reasons.push_back({0, 0, -1, "wrong frame", std::move(text)});
    }
    if (is_web || !is_implausibly_small(rules, frame)) return;
    reasons.push_back({0, 0, -1, "wrong frame",
                       cat("a ", extent_text(frame),
                           R"( is too small to inspect. If that size is right, state it under "frame" in the rules)")});
}

/// What the zones cover all of, or nothing.
std::string covered_whole(ZoneRows& zones, const ResultBlock& block, const FrameBlock& frame, const WebTally* web) {
    if (web == nullptr || !block.web)
        return zones.cover(area_as_item(frame.roi)) ? cat("the whole ", extent_text(frame)) : "";
    const auto cover_rows = [&](std::uint64_t first, std::uint64_t rows) {
        return zones.cover({.y = static_cast<double>(web->first_row + first),
                            .width = static_cast<double>(frame.width),
                            .height = static_cast<double>(std::min(rows, longest_ignored_rows))});
    };
    if (block.web->last && cover_rows(0, web->top + frame.height)) return "the whole web";
    const std::uint64_t next = block.web->judged_from;
    if (!cover_rows(next, longest_ignored_rows)) return "";
    return cat("the web's whole width for ", longest_ignored_rows, " rows from row ", web->first_row + next);
}

/// Null unless it is a web's. Other rules start from nothing.
std::vector<std::uint64_t>* counts_so_far(const RuleSet& rules, const std::string& sha256, WebTally* web) {
    if (web == nullptr) return nullptr;
    if (web->rules_sha256 != sha256) *web = {web->first_row, web->top, sha256, {}};
    web->counts.resize(rules.fail_if.size());
    return &web->counts;
}

Reason wrong_camera(const Rules& rules, const std::string& name) {
    std::vector<std::string_view> known;
    known.reserve(rules.cameras.size());
    for (const auto& camera : rules.cameras) known.emplace_back(camera.first);
    return {0, 0, -1, "wrong camera",
            cat(name.empty() ? "the frame names no camera" : cat("the frame is from the camera \"", name, '"'),
                ", and the rules are for: ", join(known))};
}

}  // namespace

void check_can_judge(const RuleSet& rules, const FrameBlock& frame, bool is_web) {
    const PixelSize own{frame.pixel_width_mm, frame.pixel_height_mm};
    const auto need_scale = [&](PixelSize otherwise, const auto&... what) {
        if (own.or_else(otherwise).is_known()) return;
        fail(SCONCE_ERROR_FRAME, what...,
             " is in physical units, but the size of a pixel is not known. Give it with the ",
             R"(frame, as the option pixel_size=0.05mm, or as "pixel_size": "0.05mm" in the recipe or the rules)");
    };
    if (rules.ignored.is_physical()) need_scale(rules.pixel_size, "a zone of the rules");
    for (const Rule& rule : rules.fail_if) {
        if (is_web && !rule.inside.empty()) {
            fail(SCONCE_ERROR_RECIPE, "the rule \"", rule.name, R"(" has "inside", which cannot work on a web: )",
                 "an item and the one around it may end in different pushes");
        }
        if (!rule.is_physical()) continue;
        need_scale(rule.pixel_size, "the rule \"", rule.name, '"');
        if (!own.is_known() || own == rule.pixel_size) continue;
        const auto refuse = [&](const std::string& key, const std::string& why) {
            if (why.empty()) return;
            fail(SCONCE_ERROR_FRAME, "the rule \"", rule.name, "\" cannot judge", key, " with pixels of ", own.x, " x ",
                 own.y, " mm: ", why);
        };
        const StageTraits& info = rules.stages[rule.stage];
        for (const Condition& condition : rule.conditions)
            refuse(' ' + condition.key(), why_never_met(condition, info, own));
        refuse("", why_hidden(rule, info, own));
    }
}

std::vector<std::string> warnings_about(const Rules& rules) {
    std::set<std::string> warnings;
    for (const auto& [camera, set] : rules.cameras) {
        for (const Rule& rule : set.fail_if) {
            if (!set.stages[rule.stage].is_tip_only || std::ranges::none_of(rule.conditions, &Condition::is_size))
                continue;
            warnings.insert(
                cat("the rule \"", rule.name,
                    "\" measures anomaly regions, which cover only the heat above output.threshold. So it fails ",
                    "small ones too. Set output.grow_threshold lower in the recipe, or equal to the threshold to ",
                    "measure only that heat"));
        }
    }
    return {warnings.begin(), warnings.end()};
}

Judgement judge(const Rules& all, const Result& judged, const FrameBlock& frame, WebTally* web) {
    const ResultBlock& block = judged.block;
    Judgement judgement{all.revision, all.sha256, {}};
    std::vector<Reason>& reasons = judgement.reasons;
    const RuleSet* chosen = all.for_camera(judged.camera);
    if (chosen == nullptr) {
        reasons.push_back(wrong_camera(all, judged.camera));
        return judgement;
    }
    const RuleSet& rules = *chosen;
    check_frame_suits(rules, frame, web != nullptr, reasons);

    ResultIndex result(rules, block, {frame.pixel_width_mm, frame.pixel_height_mm});
    std::vector<Gap> gaps = find_gaps(result, frame.roi);
    std::vector<Reason> unseen;
    std::vector<std::uint64_t>* counts = counts_so_far(rules, all.sha256, web);
    const std::string covered_for_all = covered_whole(result.zones(), block, frame, web);
    for (std::uint32_t number = 0; number < rules.fail_if.size(); ++number) {
        const Rule& rule = rules.fail_if[number];
        ZoneRows zones(rule.ignored, result.pixel_size(rule), &result.zones());
        const std::string covered = rule.ignored.empty() ? covered_for_all : covered_whole(zones, block, frame, web);
        if (!covered.empty()) {
            reasons.push_back({number, 0, -1, rule.name, cat("the zones to ignore cover ", covered)});
            continue;
        }
        const std::uint64_t picked =
            check_rule(number, result, zones, counts != nullptr ? (*counts)[number] : 0, reasons);
        if (counts != nullptr) (*counts)[number] += picked;
        // Each gap is told of once, for the first rule that it matters to.
        std::erase_if(gaps, [&](const Gap& gap) {
            std::optional<Reason> reason = weigh_gap(gap, number, picked, result, zones);
            if (reason) unseen.push_back(std::move(*reason));
            return reason.has_value();
        });
    }
    reasons.insert(reasons.end(), unseen.begin(), unseen.end());

    // A rule that guards against an empty frame has already said so in its own words.
    if (reasons.empty()) {
        if (std::optional<Reason> reason = weigh_emptiness(result)) reasons.push_back(std::move(*reason));
    }
    return judgement;
}

}  // namespace sconce::rules
