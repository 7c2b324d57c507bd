#include "rules/size_check.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace sconce::rules {
namespace {

Range possible_values(Measure measure, const StageTraits& info, PixelSize scale) {
    if (measure == Measure::angle) return {-90, 90, false};
    if (measure == Measure::keypoint_score) return {0, 1};
    if (measure == Measure::perimeter || measure > Measure::height) return {0};
    if (info.list() != SCONCE_LIST_REGIONS) return {0, Range::none, false};
    if (measure == Measure::area) return {static_cast<double>(info.min_area) * scale.x * scale.y};
    if (measure == Measure::length) return {std::max(scale.x, scale.y)};
    if (measure == Measure::breadth) return {std::min(scale.x, scale.y)};
    return {measure == Measure::width ? scale.x : scale.y};
}

/// The most that one more pixel adds to a region's size. The longest region of an area is a diagonal line.
double largest_step(Measure measure, PixelSize scale) {
    if (measure == Measure::area) return scale.x * scale.y;
    if (measure == Measure::width) return scale.x;
    if (measure == Measure::height) return scale.y;
    return std::hypot(scale.x, scale.y) * (measure == Measure::perimeter ? 2 : 1);
}

}  // namespace

std::string why_never_met(const Condition& condition, const StageTraits& info, PixelSize pixel) {
    if (condition.is_score()) return "";
    const Range possible = possible_values(condition.measure, info, condition.scale(pixel));
    if (condition.range.meets(possible, false)) return "";
    return cat("for all that ", called(info), " lists it is ", possible.text(""),
               condition.measure == Measure::area && info.min_area > 1 ? ". See output.min_area in the recipe" : "");
}

std::string why_hidden(const Rule& rule, const StageTraits& info, PixelSize pixel) {
    if (rule.if_absent || rule.list != SCONCE_LIST_REGIONS || info.min_area <= 1) return "";
    // A rule that gives a least size asks for every region from that size up.
    bool is_hidden = false;
    for (const Condition& condition : rule.conditions) {
        if (!condition.is_size() || !std::isfinite(condition.range.low)) continue;
        if (condition.unit != nullptr && !pixel.is_known()) return "";
        const double largest =
            static_cast<double>(info.min_area - 1) * largest_step(condition.measure, condition.scale(pixel));
        if (!Range{condition.range.low, Range::none, condition.range.with_low}.holds(largest)) return "";
        is_hidden = true;
    }
    if (!is_hidden) return "";
    return cat(called(info), " lists no region of fewer than ", info.min_area,
               R"( pixels, and this rule asks for some. Lower output.min_area in the recipe, or give the rule )",
               R"("area": {"at_least": )", info.min_area, '}');
}

}  // namespace sconce::rules
