// One rule of "fail_if", once it is known to suit a model.
#pragma once

#include <span>

#include "rules/stage_info.hpp"
#include "rules/zones.hpp"

namespace sconce::rules {

enum class Measure { anomaly_score, score, area, area_mm2, length, length_mm };

struct Condition {
    Measure measure;
    Range range;
    Vertex pixel{1, 1};  ///< A pixel's size, in the measure's unit.

    bool is_score() const { return measure == Measure::anomaly_score || measure == Measure::score; }
    bool is_area() const { return measure == Measure::area || measure == Measure::area_mm2; }
};

/// What a count or an absence is about. On a web, a frame is the whole web.
enum class Per { frame, crop, push };

struct Rule {
    std::string name;
    std::uint32_t stage = 0;
    std::int32_t list = 0;              ///< A stage's anomaly scores are among the classes.
    std::vector<std::string> labels;    ///< Sorted. Empty: any.
    std::string label_text;             ///< "pit or dent".
    std::vector<Condition> conditions;  ///< An item matches if it meets them all. A score's comes first.
    Zones ignored;

    /// With neither of these, each item that matches is a reason.
    bool if_absent = false;
    std::optional<Range> count;
    Per per = Per::frame;

    bool allows_crop = false;

    /// Null if any score matches.
    const Range* scores() const;
    bool is_about_anomaly() const { return !conditions.empty() && conditions[0].measure == Measure::anomaly_score; }
};

/// Fails if it could never fire on what `stages` give, or if they hide what it asks for. Its name may be empty.
Rule read_rule(const JsonField& field, std::span<const StageInfo> stages, const std::optional<Vertex>& pixel_mm);

/// A class lies where its parent does, and only a pipeline has those.
bool has_place(const Rule& rule, const StageInfo& info);

/// Fails if there are zones, and `applies` says that they would have no effect.
void read_zones(const std::optional<JsonField>& list, bool applies, Zones& zones);

}  // namespace sconce::rules
