// One rule of "fail_if", once it is known to suit a model.
#pragma once

#include <span>

#include "rules/condition.hpp"
#include "rules/stage_traits.hpp"
#include "rules/zones.hpp"

namespace sconce::rules {

/// What a count or an absence is about. On a web, a frame is the whole web. A parent is an item that "inside" names.
enum class Per { frame, crop, push, parent };

/// Each class may name its key points differently, so a name is looked up in each box.
struct KeypointChoice {
    std::size_t index = 0;
    std::string name;  ///< Empty if the rule gives the number.
};

struct Rule {
    std::string name;
    std::uint32_t stage = 0;
    std::int32_t list = 0;                  ///< A stage's anomaly scores are among the classes.
    std::vector<std::string> labels;        ///< Sorted. Empty: any.
    std::string label_text;                 ///< "pit or dent".
    std::vector<std::string> inside;        ///< Sorted. Unless empty, an item must lie in one with such a label.
    std::vector<Condition> conditions;      ///< An item matches if it meets them all. A score's comes first.
    std::vector<KeypointChoice> keypoints;  ///< Those that its conditions are about.
    Zones ignored;
    PixelSize pixel_size;  ///< For a frame that has none of its own.

    /// With neither of these, each item that matches is a reason.
    bool if_absent = false;
    std::optional<Range> count;
    Per per = Per::frame;

    bool allows_crop = false;

    /// Null if any score matches.
    const Range* scores() const;
    bool is_about_anomaly() const { return !conditions.empty() && conditions[0].measure == Measure::anomaly_score; }

    /// Whether it has a limit or a zone that is not in pixels.
    bool is_physical() const;
};

/// Fails if it could never fire on what `stages` give, or if they hide what it asks for. Its name may be empty.
Rule read_rule(const JsonField& field, std::span<const StageTraits> stages, PixelSize pixel_size);

/// A class lies where its parent does, and only a pipeline has those.
bool has_place(const Rule& rule, const StageTraits& info);

/// Fails if there are zones, and `applies` says that they would have no effect.
void read_zones(const std::optional<JsonField>& list, bool applies, Zones& zones);

}  // namespace sconce::rules
