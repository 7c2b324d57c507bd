#include "line/judge.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/geometry.hpp"
#include "base/text.hpp"

namespace sconce::line {
namespace {

/// One more then says how many were left out.
constexpr std::size_t most_reasons_for_a_rule = 16;

struct Wording {
    const char *name, *unit;
};

/// In the order of Measure.
constexpr std::array<Wording, 6> wordings{
    {{"anomaly score", ""}, {"score", ""}, {"area", " px"}, {"area", " mm2"}, {"length", " px"}, {"length", " mm"}}};

const Wording& wording(const Condition& condition) { return wordings.at(static_cast<std::size_t>(condition.measure)); }

/// One rule, held against one result.
class Trial {
public:
    Trial(const Rules& rules, std::uint32_t number, const ResultBlock& block, std::vector<Reason>& reasons)
        : rules_(rules), rule_(rules.fail_if[number]), number_(number), block_(block), reasons_(reasons) {}

    void hold() {
        if (block_.stages.empty() && is_about_anomaly() && block_.anomaly_score) {
            weigh({.score = *block_.anomaly_score}, -1);
        } else if (const auto& items = list(rule_.list); !items || (is_about_classes() && lacks_a_class(*items))) {
            return add(-1, "the result does not hold what this rule is about");
        } else {
            weigh_all(*items);
        }
        if (given_ > most_reasons_for_a_rule) add(-1, cat("and ", given_ - most_reasons_for_a_rule, " more"));
        const auto matches = static_cast<double>(matches_);
        if (rule_.count && rule_.count->holds(matches))
            add(-1, cat("the count of ", wanted(), " is ", matches_, ", which is ", rule_.count->text("")));
        if (rule_.if_absent && !is_about_classes() && matches_ == 0) add(-1, cat("there is no ", wanted()));
    }

private:
    bool is_about_classes() const { return rule_.list == SCONCE_LIST_CLASSES; }
    bool is_about_anomaly() const {
        return !rule_.conditions.empty() && rule_.conditions[0].measure == Measure::anomaly_score;
    }

    /// A pipeline's classifier may have had no crops.
    bool lacks_a_class(const std::vector<Item>& classes) const { return classes.empty() && block_.stages.empty(); }

    const std::optional<std::vector<Item>>& list(std::int32_t which) const {
        return which == SCONCE_LIST_CLASSES ? block_.classes
                                            : (which == SCONCE_LIST_BOXES ? block_.boxes : block_.regions);
    }

    /// Null for a class of the whole frame.
    const Item* place_of(const Item& item) const {
        if (!is_about_classes()) return &item;
        return item.parent < 0 ? nullptr : &list(item.parent_list)->at(static_cast<std::size_t>(item.parent));
    }

    void weigh_all(const std::vector<Item>& items) {
        const Item* last = nullptr;
        for (std::size_t i = 0; i < items.size(); ++i) {
            if (items[i].stage != rule_.stage) continue;
            // Each parent's classes stand together, the best first.
            const bool runner_up = is_about_classes() && last != nullptr && last->parent == items[i].parent;
            last = &items[i];
            if (!runner_up) weigh(items[i], static_cast<std::int32_t>(i));
        }
    }

    void weigh(const Item& item, std::int32_t index) {
        const bool is_labelled = rule_.labels.empty() || is_about_anomaly() ||
                                 std::find(rule_.labels.begin(), rule_.labels.end(), item.label) != rule_.labels.end();
        const auto is_met = [&](const Condition& condition) { return condition.range.holds(value(item, condition)); };
        if (std::isnan(item.score)) return blame(index, [&] { return cat(name(item), ": its score is NaN"); });
        const bool matches = is_labelled && std::all_of(rule_.conditions.begin(), rule_.conditions.end(), is_met);
        const bool falls_short = !matches && rule_.if_absent && is_about_classes();
        if (!matches && !falls_short) return;
        const Item* place = place_of(item);
        if (place != nullptr && (rules_.ignored.cover(*place) || rule_.ignored.cover(*place))) return;
        if (falls_short) return blame(index, [&] { return shortfall(item); });
        ++matches_;
        if (!rule_.if_absent && !rule_.count) blame(index, [&] { return fault(item); });
    }

    double value(const Item& item, const Condition& condition) const {
        const Measure measure = condition.measure;
        if (measure == Measure::score || measure == Measure::anomaly_score) return item.score;
        const bool in_mm = measure == Measure::area_mm2 || measure == Measure::length_mm;
        const Point pixel = in_mm ? *rules_.pixel_mm : Point{1, 1};
        if (measure == Measure::area || measure == Measure::area_mm2)
            return (item.area > 0 ? static_cast<double>(item.area) : item.width * item.height) * pixel.x * pixel.y;
        if (item.contour.empty()) return std::max(item.width * pixel.x, item.height * pixel.y);
        return smallest_box(item.contour, pixel.x, pixel.y).length;
    }

    std::string name(const Item& item) const {
        const Item* place = place_of(item);
        std::string where = place != nullptr
                                ? cat(place->label, " at (", std::llround(std::floor(place->x)), ", ", place->row, ')')
                                : "the frame";
        return !is_about_classes() || is_about_anomaly() ? where : cat(where, " is classed as ", item.label);
    }

    std::string fault(const Item& item) const {
        std::vector<std::string> parts;
        parts.reserve(rule_.conditions.size());
        for (const Condition& condition : rule_.conditions) {
            const auto& [measure, unit] = wording(condition);
            parts.push_back(cat(measure, ' ', condition.range.show(value(item, condition)), unit, " is ",
                                condition.range.text(unit)));
        }
        if (!parts.empty()) return cat(name(item), ": ", join(parts));
        return cat(name(item), ", with score ", rounded(item.score), ", and none is allowed");
    }

    std::string shortfall(const Item& item) const {
        const std::string score = (rule_.conditions.empty() ? Range{} : rule_.conditions[0].range).show(item.score);
        return cat(name(item), ", with score ", score, ", but must be ", wanted());
    }

    /// "pit or dent with area above 10 px".
    std::string wanted() const {
        std::string text = join(rule_.labels, " or ");
        if (text.empty()) text = is_about_classes() ? "one" : (rule_.list == SCONCE_LIST_BOXES ? "box" : "region");
        const char* before = " with ";
        for (const Condition& condition : rule_.conditions) {
            const auto& [measure, unit] = wording(condition);
            text += cat(std::exchange(before, " and "), measure, ' ', condition.range.text(unit));
        }
        return text;
    }

    template <class Text>
    void blame(std::int32_t index, const Text& text) {
        if (++given_ <= most_reasons_for_a_rule) add(index, text());
    }

    void add(std::int32_t index, std::string text) {
        reasons_.push_back({number_, index < 0 ? 0 : rule_.list, index, rule_.name, std::move(text)});
    }

    const Rules& rules_;
    const Rule& rule_;
    std::uint32_t number_;
    const ResultBlock& block_;
    std::vector<Reason>& reasons_;
    std::size_t matches_ = 0, given_ = 0;
};

}  // namespace

Judgement judge(const Rules& rules, const ResultBlock& block, const Inspected& /*inspected*/) {
    Judgement judgement{rules.revision, rules.sha256, {}};
    // Zones that were drawn for a larger frame may leave nothing of this one. A web's zone may well cover a strip.
    const Item frame{.width = static_cast<double>(block.width), .height = static_cast<double>(block.height)};
    const bool sees_nothing = !block.web && rules.ignored.cover(frame);
    for (std::uint32_t number = 0; number < rules.fail_if.size(); ++number) {
        const Rule& rule = rules.fail_if[number];
        if (sees_nothing || (!block.web && rule.ignored.cover(frame))) {
            judgement.reasons.push_back(
                {number, 0, -1, rule.name,
                 cat("the zones to ignore cover the whole ", block.width, " x ", block.height, " frame")});
        } else {
            Trial(rules, number, block, judgement.reasons).hold();
        }
    }
    return judgement;
}

}  // namespace sconce::line
