// The rules for pass or fail, once they are known to suit a model. docs/rules.md gives their JSON.
#pragma once

#include "line/subject.hpp"
#include "line/zones.hpp"

namespace sconce::line {

enum class Measure { anomaly_score, score, area, area_mm2, length, length_mm };

struct Condition {
    Measure measure;
    Range range;
};

struct Rule {
    std::string name;
    std::uint32_t stage = 0;
    std::int32_t list = 0;              ///< A stage's anomaly scores are among the classes.
    std::vector<std::string> labels;    ///< Empty: any.
    std::vector<Condition> conditions;  ///< An item matches if it meets them all.
    Zones ignored;

    /// With neither of these, each item that matches is a reason.
    bool if_absent = false;
    std::optional<Range> count;
};

struct Rules {
    std::vector<Rule> fail_if;
    Zones ignored;
    std::optional<Point> pixel_mm;
    std::string json;  ///< Without comments and layout, and with the keys in order.
    std::string sha256;
    std::uint64_t revision = 0;
};

/// Empty for JSON's null. Fails for any rule that could never fire on what `subjects` give.
std::optional<Rules> read_rules(std::string_view json, const std::vector<Subject>& subjects);

/// The rules in a file that holds either them alone, or them under "rules".
std::string rules_in_file(const std::string& path);

}  // namespace sconce::line
