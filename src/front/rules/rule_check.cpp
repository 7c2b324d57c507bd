#include "rules/rule_check.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.hpp"
#include "rules/containment.hpp"

namespace sconce::rules {
namespace {

/// One more then says how many were left out.
constexpr std::size_t most_reasons_for_a_rule = 16;

/// Only a classifier whose classes can be true together gives a second class more than this.
constexpr double likely = 0.5;

class RuleCheck {
public:
    RuleCheck(std::uint32_t number, ResultIndex& result, ZoneRows& zones, std::vector<Reason>& reasons)
        : number_(number),
          rule_(result.rules().fail_if[number]),
          stage_(result.rules().stages[rule_.stage]),
          result_(result),
          zones_(zones),
          reasons_(reasons) {}

    std::uint64_t run(std::uint64_t earlier) {
        if (!weigh_all()) {
            add(0, -1, "the result does not hold what this rule is about");
            return 0;
        }
        if (rule_.per == Per::crop) {
            for (const CropBlock& crop : result_.crops(rule_.stage)) count_in(crop.parent_list, crop.parent);
        } else if (rule_.per == Per::parent) {
            for (const std::int32_t parent : parents_) count_in(rule_.list, parent);
        }
        if (given_ > most_reasons_for_a_rule) add(0, -1, cat("and ", given_ - most_reasons_for_a_rule, " more"));
        if (rule_.per != Per::crop && rule_.per != Per::parent) count_in_frame(earlier);
        return picked_;
    }

private:
    bool is_about_classes() const { return rule_.list == SCONCE_LIST_CLASSES; }
    const Item& item_at(std::int32_t index) const { return result_.item(rule_.list, index); }

    /// False if something is missing from the result.
    bool weigh_all() {
        const ResultBlock& block = result_.block();
        if (block.stages.empty() && rule_.is_about_anomaly()) {
            // A push that ran no tile has a score of zero, which says nothing.
            if (block.web && block.web->judged_from == block.web->judged_to && block.anomaly_score == 0) return true;
            if (block.anomaly_score) weigh({.score = *block.anomaly_score}, -1);
            return block.anomaly_score.has_value();
        }
        if (!result_.has_list(rule_.list)) return false;
        const std::vector<std::int32_t>& listed = result_.of_stage(rule_.list, rule_.stage);
        if (!rule_.inside.empty()) {
            weigh_children(listed);
            return true;
        }
        if (!is_about_classes()) {
            for (const std::int32_t index : listed) weigh(item_at(index), index);
            if (block.web) weigh_long_items(*block.web);
            return true;
        }
        // Each image's classes stand together, the best first.
        std::size_t images = 0;
        for (auto best = listed.begin(); best != listed.end(); ++images) {
            const auto is_of_next = [&](std::int32_t index) { return item_at(index).parent != item_at(*best).parent; };
            const auto end = std::find_if(best, listed.end(), is_of_next);
            weigh_classes({best, end});
            best = end;
        }
        return images >= (block.stages.empty() ? 1 : result_.crops(rule_.stage).size());
    }

    void weigh_children(const std::vector<std::int32_t>& listed) {
        std::vector<std::int32_t> children;
        for (const std::int32_t index : listed)
            (is_among(item_at(index).label, rule_.inside) ? parents_ : children).push_back(index);
        parent_of_ = find_parents(*result_.items(rule_.list), parents_, children);
        for (const std::int32_t index : children) {
            if (parent_of_.contains(index)) weigh(item_at(index), index);
        }
        // A stage with no crop is the finder's matter.
        if (result_.rules().allows_empty || (stage_.runs_on_crops && result_.crops(rule_.stage).empty())) return;
        if (std::ranges::any_of(parents_, [&](std::int32_t parent) { return !is_ignored(rule_.list, parent); })) return;
        add(0, -1,
            cat("there is no ", join(rule_.inside, " or "),
                R"( to look inside. If such a frame is good, add "allow_empty": true to the rules)"));
    }

    void weigh_classes(std::span<const std::int32_t> ranked) {
        const Item& best = item_at(ranked[0]);
        if (rule_.if_absent || rule_.labels.empty() || rule_.is_about_anomaly()) return weigh(best, ranked[0]);
        // A rule that gives a class a least score asks for that class wherever it ranks.
        const bool any_rank = rule_.scores() != nullptr && rule_.scores()->low > 0;
        const auto counts = [&](double score) { return any_rank || (score > likely && best.score <= 1); };
        double sum = 0;
        std::size_t named = 0;
        for (const std::int32_t index : ranked) {
            const Item& item = item_at(index);
            if (!std::isfinite(item.score) || ((&item == &best || counts(item.score)) && matches(item)))
                return weigh(item, index);
            sum += item.score;
            named += is_among(item.label, rule_.labels) ? 1 : 0;
        }
        if (ranked.size() < stage_.top || ranked.size() >= stage_.labels.size() || named >= rule_.labels.size()) return;
        const double last = item_at(ranked.back()).score;
        const bool share_one = !stage_.is_sigmoid && last >= 0 && sum <= 1.001;
        const double hidden = share_one ? std::min(last, 1 - sum) : last;
        const bool may_match = rule_.scores() == nullptr || rule_.scores()->meets({-Range::none, hidden}, false);
        if (!counts(hidden) || !may_match || is_ignored(best, ranked[0])) return;
        blame(rule_.list, ranked[0], [&] {
            return cat(place_text(place_of(best)), ": only ", ranked.size(), " of its classes are listed, and ",
                       rule_.label_text, " may score up to ", rounded(hidden), ". Raise output.top in the recipe");
        });
    }

    bool has_label(const Item& item) const { return rule_.is_about_anomaly() || is_among(item.label, rule_.labels); }

    /// What cannot be measured may match, and so may the size of a web's defect that is reported in parts.
    bool matches(const Item& item) {
        return has_label(item) && std::ranges::all_of(rule_.conditions, [&](const Condition& condition) {
                   if (item.is_part && has_shape_limit() && condition.outlasts_growth()) return true;
                   const double value = result_.measure(item, condition, rule_);
                   return std::isnan(value) || condition.range.holds(value);
               });
    }

    /// An anomaly's region that is only the tip of its heat, and would match if the defect were larger.
    bool may_be_larger(const Item& item) {
        if (!stage_.is_tip_only || rule_.list != SCONCE_LIST_REGIONS || rule_.if_absent) return false;
        return has_label(item) && std::ranges::all_of(rule_.conditions, [&](const Condition& condition) {
                   const double value = result_.measure(item, condition, rule_);
                   return condition.is_size() ? condition.range.meets({.low = value}, false)
                                              : condition.range.holds(value);
               });
    }

    bool lacks_keypoint(const Item& item) {
        return !rule_.conditions.empty() && rule_.conditions.back().measure >= Measure::keypoint_score &&
               std::isnan(result_.measure(item, rule_.conditions.back(), rule_));
    }

    /// Such as its breadth, which is not known until a defect or a part of it ends.
    bool has_shape_limit() const {
        return std::ranges::any_of(rule_.conditions,
                                   [](const Condition& one) { return !one.is_score() && !one.info().grows; });
    }

    /// A web's defect only grows, so it need not end before it fails a rule that has only least sizes.
    void weigh_long_items(const WebBlock& web) {
        const auto is_settled = [](const Condition& one) { return one.is_score() || one.outlasts_growth(); };
        if (rule_.count || rule_.if_absent || !std::ranges::all_of(rule_.conditions, is_settled)) return;
        for (const Item& item : web.long_items) {
            if (matches(item) && !zones_.cover(item))
                blame(0, -1, [&] { return cat(name(item), ", as far as it is known", fault(item)); });
        }
    }

    void weigh(const Item& item, std::int32_t index) {
        const auto blame_it = [&](const auto& rest) { blame(rule_.list, index, [&] { return name(item) + rest(); }); };
        if (!std::isfinite(item.score)) return blame_it([] { return ": its score is NaN or infinite"; });
        const bool is_picked = matches(item);
        if (!is_picked && may_be_larger(item) && !is_ignored(item, index)) {
            return blame_it([] {
                return ": its size is not known, because only the heat above output.threshold outlines it. Add "
                       "output.grow_threshold to the recipe";
            });
        }
        const bool falls_short = !is_picked && rule_.if_absent && is_about_classes();
        if (!(is_picked || falls_short) || is_ignored(item, index)) return;
        if (falls_short) return blame_it([&] { return shortfall(item); });
        if (lacks_keypoint(item)) {
            return blame_it([] {
                return cat(": a key point that the rule needs is missing, or scores below ", seen_keypoint_score);
            });
        }
        ++picked_;
        if (!rule_.if_absent && !rule_.count) return blame_it([&] { return fault(item); });
        if (rule_.per == Per::crop || rule_.per == Per::parent) {
            ++in_parents_[rule_.per == Per::crop ? item.parent : parent_of_.at(index)];
        } else if (result_.is_doubtful(rule_.list, index)) {
            ++doubtful_;
        }
    }

    bool is_ignored(std::int32_t list, std::int32_t index) {
        return result_.is_ignored(list, index) ||
               (index >= 0 && !rule_.ignored.empty() && zones_.cover(result_.item(list, index)));
    }

    bool is_ignored(const Item& item, std::int32_t index) {
        return is_about_classes() ? is_ignored(item.parent_list, item.parent) : is_ignored(rule_.list, index);
    }

    /// Whether so many items break the rule. Classes that fall short have been blamed one by one.
    bool is_wrong(std::uint64_t items) const {
        return rule_.count ? rule_.count->holds(static_cast<double>(items))
                           : rule_.if_absent && !is_about_classes() && items == 0;
    }

    std::string count_text(std::uint64_t items) const {
        if (!rule_.count) return cat("there is no ", wanted());
        return cat("the count of ", wanted(), " is ", items, ", which is ", rule_.count->text(""));
    }

    void count_in(std::int32_t list, std::int32_t parent) {
        const std::uint64_t items = in_parents_[parent];
        if (!is_wrong(items) || is_ignored(list, parent)) return;
        blame(list, parent, [&] { return cat(place_text(result_.parent(list, parent)), ": ", count_text(items)); });
    }

    void count_in_frame(std::uint64_t earlier) {
        const bool adds_up =
            rule_.count && rule_.count->high == Range::none && !rule_.count->other_than && rule_.per != Per::push;
        if (is_wrong(picked_)) return add(0, -1, count_text(picked_));
        if (adds_up && picked_ > 0 && is_wrong(earlier + picked_))
            return add(0, -1, cat("since the web began, ", count_text(earlier + picked_)));
        if (doubtful_ > 0 && is_wrong(picked_ - doubtful_)) {
            add(0, -1,
                cat(count_text(picked_ - doubtful_), ", apart from ", doubtful_,
                    " that a later stage's min_score left uninspected, or that two crops both hold"));
        }
    }

    /// Null for a class of the whole frame.
    const Item* place_of(const Item& item) const {
        return is_about_classes() ? result_.parent(item.parent_list, item.parent) : &item;
    }

    std::string name(const Item& item) const {
        const std::string where = place_text(place_of(item));
        return !is_about_classes() || rule_.is_about_anomaly() ? where : cat(where, " is classed as ", item.label);
    }

    std::string fault(const Item& item) {
        std::vector<std::string> parts;
        parts.reserve(rule_.conditions.size());
        for (const Condition& condition : rule_.conditions) {
            const double value = result_.measure(item, condition, rule_);
            const std::string unit = condition.unit_text();
            parts.push_back(cat(condition.info().words, ' ', condition.range.show(value), unit,
                                condition.range.holds(value) ? " is " : " in this part may become ",
                                condition.range.text(unit)));
        }
        if (!parts.empty()) return cat(": ", join(parts));
        return cat(", with score ", rounded(item.score), ", and none is allowed");
    }

    std::string shortfall(const Item& item) const {
        const std::string score = (rule_.scores() != nullptr ? *rule_.scores() : Range{}).show(item.score);
        return cat(", with score ", score, ", but must be ", wanted());
    }

    /// "pit or dent with area above 10 px".
    std::string wanted() const {
        std::string text = rule_.label_text;
        if (text.empty()) text = is_about_classes() ? "one" : (rule_.list == SCONCE_LIST_BOXES ? "box" : "region");
        const char* before = " with ";
        for (const Condition& condition : rule_.conditions) {
            text += cat(std::exchange(before, " and "), condition.info().words, ' ',
                        condition.range.text(condition.unit_text()));
        }
        return text;
    }

    template <class Text>
    void blame(std::int32_t list, std::int32_t index, const Text& text) {
        if (++given_ <= most_reasons_for_a_rule) add(list, index, text());
    }

    void add(std::int32_t list, std::int32_t index, std::string text) {
        reasons_.push_back({number_, index < 0 ? 0 : list, index, rule_.name, std::move(text)});
    }

    std::uint32_t number_;
    const Rule& rule_;
    const StageTraits& stage_;
    ResultIndex& result_;
    ZoneRows& zones_;
    std::vector<Reason>& reasons_;
    std::uint64_t picked_ = 0, doubtful_ = 0;
    std::vector<std::int32_t> parents_;  ///< The items that "inside" names.
    std::unordered_map<std::int32_t, std::int32_t> parent_of_;
    std::unordered_map<std::int32_t, std::uint64_t> in_parents_;  ///< How many it picks in each parent, or its crop.
    std::size_t given_ = 0;
};

}  // namespace

std::uint64_t check_rule(std::uint32_t number, ResultIndex& result, ZoneRows& zones, std::uint64_t earlier,
                         std::vector<Reason>& reasons) {
    return RuleCheck(number, result, zones, reasons).run(earlier);
}

}  // namespace sconce::rules
